/* A fuzzer's main in a build without libFuzzer: runs each file that is named, and each file in a folder that is. */
#include "fuzz.h"

#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>

static void replay_file(const char *path, size_t size) {
    fprintf(stderr, "%s\n", path);
    uint8_t *data = malloc(size ? size : 1);
    FILE *stream = fopen(path, "rb");
    REQUIRE(data && stream);
    REQUIRE(fread(data, 1, size, stream) == size);
    fclose(stream);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

/* Returns the number of inputs. */
static int replay(const char *path) {
    struct stat status;
    REQUIRE(stat(path, &status) == 0);
    if (!S_ISDIR(status.st_mode)) {
        replay_file(path, (size_t)status.st_size);
        return 1;
    }
    struct dirent **entries = NULL;
    int entry_count = scandir(path, &entries, NULL, alphasort), count = 0;
    for (int i = 0; i < entry_count; i++) {
        char inner[PATH_MAX];
        snprintf(inner, sizeof inner, "%s/%s", path, entries[i]->d_name);
        if (entries[i]->d_name[0] != '.') count += replay(inner);
        free(entries[i]);
    }
    free((void *)entries);
    return count;
}

int main(int argc, char **argv) {
    int count = 0;
    for (int i = 1; i < argc; i++) count += replay(argv[i]);
    fprintf(stderr, "%d inputs were replayed\n", count);
    return count ? EXIT_SUCCESS : EXIT_FAILURE;
}
