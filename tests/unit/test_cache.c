/* The kernel cache and its digest. */
#include "runtime/cache.h"

#include "scratch_folder.h"

#include <fcntl.h>
#include <setjmp.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static Digest digest_of(const char *text) {
    Sha256 hash = sha256_start();
    sha256_add(&hash, text, strlen(text));
    return sha256_finish(&hash);
}

static void assert_digest(Digest digest, const char *expected) {
    char hex[DIGEST_HEX_LENGTH + 1];
    digest_to_hex(&digest, hex);
    assert_string_equal(hex, expected);
}

static void sha256_gives_the_standard_examples(void **state) {
    (void)state;
    assert_digest(digest_of(""), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    assert_digest(digest_of("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_digest(digest_of("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq"),
                  "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
    Sha256 hash = sha256_start();
    for (int i = 0; i < 100000; i++) sha256_add(&hash, "aaaaaaaaaa", 10);
    assert_digest(sha256_finish(&hash), "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

typedef struct {
    char text[256];
} Path;

static Path path_of(const char *name) {
    Digest key = digest_of(name);
    char hex[DIGEST_HEX_LENGTH + 1];
    digest_to_hex(&key, hex);
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", getenv("SLICEFUSE_CACHE"), hex);
    return path;
}

static void put(const char *name, const char *payload) {
    Digest key = digest_of(name);
    cache_put(&key, payload, strlen(payload));
}

static bool holds(const char *name, const char *payload) {
    Digest key = digest_of(name);
    Blob entry;
    bool same = cache_get(&key, &entry) && entry.size == strlen(payload) && strcmp(entry.bytes, payload) == 0;
    free(entry.bytes);
    return same;
}

static bool is_found(const char *name) {
    Digest key = digest_of(name);
    Blob entry;
    bool found = cache_get(&key, &entry);
    free(entry.bytes);
    return found;
}

static mode_t mode_of(const char *path) {
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    return info.st_mode & 0777;
}

static void entries_come_back_and_are_private(void **state) {
    (void)state;
    assert_false(is_found("a"));
    put("a", "first");
    put("a", "second");
    assert_true(holds("a", "second"));
    assert_false(is_found("b"));
    assert_int_equal(mode_of(getenv("SLICEFUSE_CACHE")), 0700);
    assert_int_equal(mode_of(path_of("a").text), 0600);
}

static void damaged_entries_are_misses(void **state) {
    (void)state;
    Path path = path_of("a");
    put("a", "payload");
    int fd = open(path.text, O_WRONLY);
    assert_true(platform_write_all(fd, "q", 1));
    close(fd);
    assert_false(is_found("a"));
    for (off_t size = 0; size < 39; size += 19) {
        put("a", "payload");
        assert_true(holds("a", "payload"));
        assert_int_equal(truncate(path.text, size), 0);
        assert_false(is_found("a"));
    }
}

static void entries_that_others_could_have_made_are_misses(void **state) {
    (void)state;
    Path a = path_of("a"), b = path_of("b");
    put("a", "payload");
    assert_int_equal(chmod(a.text, 0620), 0);
    assert_false(is_found("a"));
    assert_int_equal(chmod(a.text, 0600), 0);
    assert_true(is_found("a"));

    assert_int_equal(rename(a.text, b.text), 0);
    assert_false(is_found("b"));
    assert_int_equal(symlink(b.text, a.text), 0);
    assert_false(is_found("a"));
}

static void other_kinds_of_file_are_misses(void **state) {
    (void)state;
    Path a = path_of("a");
    put("a", "payload");
    assert_int_equal(truncate(a.text, (off_t)1 << 32), 0);
    assert_false(is_found("a"));
    assert_int_equal(unlink(a.text), 0);
    assert_int_equal(mkfifo(a.text, 0600), 0);
    assert_false(is_found("a"));
    put("a", "payload");
    assert_true(holds("a", "payload"));
}

static void a_link_is_not_written_through(void **state) {
    (void)state;
    put("b", "other");
    assert_int_equal(symlink(path_of("b").text, path_of("a").text), 0);
    put("a", "payload");
    assert_true(holds("a", "payload") && holds("b", "other"));
}

static Path own_folder(void) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s/user-%lu", getenv("SLICEFUSE_CACHE"), (unsigned long)geteuid());
    return path;
}

static void a_shared_folder_gets_a_private_one(void **state) {
    (void)state;
    static const mode_t modes[] = {0770, 0707, 01777};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const char name[] = {(char)('a' + i), 0};
        put(name, "in reach of others");
        assert_int_equal(chmod(getenv("SLICEFUSE_CACHE"), modes[i]), 0);
        assert_false(is_found(name));
        put(name, "private");
        assert_true(holds(name, "private"));
        assert_int_equal(mode_of(own_folder().text), 0700);
        assert_int_equal(chmod(own_folder().text, 0770), 0);
        assert_false(is_found(name));
        assert_int_equal(chmod(own_folder().text, 0700) | chmod(getenv("SLICEFUSE_CACHE"), 0700), 0);
    }
}

static void the_private_folder_may_not_be_a_link(void **state) {
    Path shared;
    snprintf(shared.text, sizeof shared.text, "%s/shared", (char *)*state);
    put("a", "payload");
    assert_int_equal(mkdir(shared.text, 0700) | chmod(shared.text, 0777), 0);
    setenv("SLICEFUSE_CACHE", shared.text, 1);
    assert_int_equal(symlink("../cache", own_folder().text), 0);
    assert_false(is_found("a"));
}

enum { STRANGER = 54321 };

static void what_another_user_owns_is_not_used(void **state) {
    const char *folder = getenv("SLICEFUSE_CACHE");
    put("a", "payload");
    if (geteuid() != 0 || chown(path_of("a").text, STRANGER, STRANGER) != 0) skip(); /* only root can give files away */
    assert_false(is_found("a"));
    put("a", "payload");
    assert_true(is_found("a"));

    assert_int_equal(chown(folder, STRANGER, STRANGER), 0);
    assert_false(is_found("a"));
    put("b", "payload");
    assert_int_not_equal(access(path_of("b").text, F_OK), 0);
    assert_int_equal(chown(folder, 0, 0), 0);

    Path link, slashed;
    snprintf(link.text, sizeof link.text, "%s/link", (char *)*state);
    snprintf(slashed.text, sizeof slashed.text, "%s/link/", (char *)*state);
    assert_int_equal(symlink(folder, link.text), 0);
    setenv("SLICEFUSE_CACHE", slashed.text, 1);
    assert_true(is_found("a"));
    assert_int_equal(lchown(link.text, STRANGER, STRANGER), 0);
    assert_false(is_found("a"));
}

static void a_read_only_cache_is_still_read(void **state) {
    bool is_root = geteuid() == 0; /* who may write anywhere */
    if (is_root && (chown(*state, STRANGER, STRANGER) != 0 || seteuid(STRANGER) != 0)) skip();
    put("a", "payload");
    int changed = chmod(path_of("a").text, 0400) | chmod(getenv("SLICEFUSE_CACHE"), 0500);
    put("b", "payload");
    bool has_old = holds("a", "payload"), has_new = is_found("b");
    assert_int_equal(changed | chmod(getenv("SLICEFUSE_CACHE"), 0700) | (is_root ? seteuid(0) : 0), 0);
    assert_true(has_old && !has_new);
}

/* Writing past the limit would end the process with SIGXFSZ. */
static void an_entry_over_the_limit_on_files_is_left_out(void **state) {
    (void)state;
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof(Digest) + 4, before.rlim_max}), 0);
    put("a", "fits");
    put("b", "does not");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_true(holds("a", "fits") && !is_found("b"));
}

static void set_age(const char *name, time_t seconds) {
    struct timespec times[2] = {{.tv_sec = seconds}, {.tv_sec = seconds}};
    assert_int_equal(utimensat(AT_FDCWD, path_of(name).text, times, 0), 0);
}

static void the_least_recently_used_go_first(void **state) {
    (void)state;
    static char payload[400000];
    memset(payload, 'x', sizeof payload - 1);
    setenv("SLICEFUSE_CACHE_MB", "1", 1);
    put("older", payload);
    put("newer", payload);
    set_age("older", 1000);
    set_age("newer", 2000);
    assert_true(is_found("older"));
    put("newest", payload);
    assert_false(is_found("newer"));
    assert_true(is_found("older") && is_found("newest"));
    unsetenv("SLICEFUSE_CACHE_MB");
}

static void other_files_in_the_folder_stay(void **state) {
    char notes[256];
    snprintf(notes, sizeof notes, "%s/notes", (char *)*state);
    int fd = open(notes, O_WRONLY | O_CREAT, 0600);
    assert_true(platform_write_all(fd, "mine", 4));
    close(fd);
    setenv("SLICEFUSE_CACHE", *state, 1);
    setenv("SLICEFUSE_CACHE_MB", "0", 1);
    put("a", "payload");
    unsetenv("SLICEFUSE_CACHE_MB");
    assert_false(is_found("a"));
    assert_int_equal(access(notes, F_OK), 0);
}

static void an_unusable_folder_only_misses(void **state) {
    (void)state;
    setenv("SLICEFUSE_CACHE", "/dev/null/cache", 1);
    put("a", "payload");
    assert_false(is_found("a"));
}

static void processes_never_see_half_an_entry(void **state) {
    (void)state;
    static char payload[50000];
    memset(payload, 'x', sizeof payload - 1);
    put("a", payload);
    pid_t writer = fork();
    assert_true(writer >= 0);
    int misses = 0;
    for (int i = 0; i < 100; i++) {
        if (writer == 0) put("a", payload);
        misses += !holds("a", payload);
    }
    if (writer == 0) _exit(misses != 0);
    int result = -1;
    assert_int_equal(waitpid(writer, &result, 0), writer);
    assert_int_equal(result, 0);
    assert_int_equal(misses, 0);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, scratch_folder_make, scratch_folder_remove)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sha256_gives_the_standard_examples),
        IN_FOLDER(entries_come_back_and_are_private),
        IN_FOLDER(damaged_entries_are_misses),
        IN_FOLDER(entries_that_others_could_have_made_are_misses),
        IN_FOLDER(other_kinds_of_file_are_misses),
        IN_FOLDER(a_link_is_not_written_through),
        IN_FOLDER(a_shared_folder_gets_a_private_one),
        IN_FOLDER(the_private_folder_may_not_be_a_link),
        IN_FOLDER(what_another_user_owns_is_not_used),
        IN_FOLDER(a_read_only_cache_is_still_read),
        IN_FOLDER(an_entry_over_the_limit_on_files_is_left_out),
        IN_FOLDER(the_least_recently_used_go_first),
        IN_FOLDER(other_files_in_the_folder_stay),
        IN_FOLDER(an_unusable_folder_only_misses),
        IN_FOLDER(processes_never_see_half_an_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
