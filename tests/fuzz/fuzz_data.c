/* Fuzzes the readers of data files. An input is a file of any format but those that libraries alone parse: pictures and
 * MAT 7.3. One that starts with a colon is also the layout of a raw file, and one of the tuning store is read as such.
 */
#include "fuzz.h"
#include "hash.h"
#include "io/formats.h"
#include "io/inputs.h"
#include "io/memory_file.h"
#include "io/values.h"
#include "tuning_store.h"

#include <math.h>
#include <unistd.h>

enum { MAT_HEADER = 128, MAT_TAG = 8, SMALL_ELEMENTS = 64, HASHED_BYTES = 1 << 16 };

typedef struct {
    FILE *file;
    char path[LOCATION_BYTES];
} MemoryFile;

static MemoryFile file_of(const void *data, size_t size) {
    MemoryFile out;
    out.file = memory_file_create(out.path);
    REQUIRE(out.file && write(fileno(out.file), data, size) == (ssize_t)size);
    return out;
}

static uint64_t hash_bytes(uint64_t hash, const void *data, size_t count) {
    for (size_t k = 0; k < count && k < HASHED_BYTES; k++) hash = hash * 31 + ((const uint8_t *)data)[k];
    return hash;
}

static uint64_t fingerprint(const slf_value *value) {
    char summary[VALUE_SUMMARY_BYTES];
    summarise_value(value, summary);
    uint64_t hash = hash_text(HASH_START, summary);
    const slf_array *array = slf_value_array(value);
    size_t count = count_elements(value), slots = value_slot_count(value);
    if (array) hash = hash_bytes(hash, array->data, count * element_bytes(array));
    for (size_t k = 0; array && array->element_class == SLF_LOGICAL && k < count; k++)
        REQUIRE(((const uint8_t *)array->data)[k] <= 1);
    for (size_t k = 0; k < count * slots; k++)
        hash = hash * 31 + fingerprint(slf_value_get(value, k / slots, value_slot_name(value, k % slots)));
    return hash;
}

/* Returns NULL if the file is refused, which must be for a fault of its own, and by its name. Notes are not shown. */
static slf_value *read_file(const MemoryFile *file, const char *suffix, bool may_stay) {
    char *word = NULL;
    REQUIRE(asprintf(&word, "%s%s", file->path, suffix) > 0);
    slf_diag diag;
    slf_value *value = NULL, *copy = NULL;
    FILE *messages = stderr;
    stderr = fmemopen(NULL, 1, "w");
    slf_status status = inputs_read_word(word, may_stay, &value, &diag);
    fclose(stderr);
    stderr = messages;
    free(word);
    REQUIRE(!status == !!value && status != SLF_ERR_MEMORY && status != SLF_ERR_INTERNAL);
    REQUIRE(!status || status == SLF_ERR_MACHINE || strlen(suffix) > 2 || strstr(diag.message, file->path));
    if (!slf_value_array(value) || !slf_value_array(value)->device) return value;
    REQUIRE(slf_value_copy(value, NULL, &copy, &diag) == SLF_OK);
    slf_value_free(value);
    return copy;
}

/* Whether two ways to read the same data agree, where both succeed. */
static void require_same(const slf_value *value, slf_value *other) {
    REQUIRE(!value || !other || fingerprint(value) == fingerprint(other));
    slf_value_free(other);
}

static void check_csv_round_trip(slf_value *value) {
    const slf_array *array = slf_value_array(value);
    size_t count = count_elements(value);
    if (!array || array->element_class != SLF_DOUBLE || array->ndims > 2 || count == 0 || count > SMALL_ELEMENTS)
        return;
    MemoryFile file = file_of("", 0);
    REQUIRE(csv_write(&(FileContents){file.path, file.path, &value, NULL, 1}, &(slf_diag){0}) == SLF_OK);
    slf_value *again = read_file(&file, "", false);
    REQUIRE(again && count_elements(again) == count && slf_value_array(again)->is_complex == array->is_complex);
    const double *want = array->data, *got = slf_value_array(again)->data;
    for (size_t k = 0; k < count << array->is_complex; k++) REQUIRE(isnan(want[k]) ? isnan(got[k]) : want[k] == got[k]);
    slf_value_free(again);
    fclose(file.file);
}

static bool is_mat_5(const uint8_t *data, size_t size) {
    return size >= MAT_HEADER + MAT_TAG && memcmp(data + MAT_HEADER - 4, "\0\1IM", 4) == 0;
}

/* Mutations do not get past a checksum, so a MAT file's one variable is also wrapped in a zlib stream of one stored
 * block. matio reads that with other code. */
static void check_compressed_mat(const uint8_t *data, size_t size, const slf_value *value) {
    uint32_t tag[2];
    if (!is_mat_5(data, size) || size > UINT16_MAX) return;
    memcpy(tag, data + MAT_HEADER, sizeof tag);
    uint16_t bytes = (uint16_t)(size - MAT_HEADER);
    if (tag[1] != (uint32_t)bytes - MAT_TAG) return;
    uint32_t low = 1, high = 0;
    for (size_t k = MAT_HEADER; k < size; k++) {
        low = (low + data[k]) % 65521;
        high = (high + low) % 65521;
    }
    MemoryFile file = file_of(data, MAT_HEADER);
    fwrite((uint32_t[]){15, bytes + 11U}, MAT_TAG, 1, file.file);
    fwrite("\x78\1\1", 3, 1, file.file);
    fwrite((uint16_t[]){bytes, (uint16_t)~bytes}, 4, 1, file.file);
    fwrite(data + MAT_HEADER, bytes, 1, file.file);
    fwrite(&(uint32_t){__builtin_bswap32(high << 16 | low)}, 4, 1, file.file);
    REQUIRE(fflush(file.file) == 0);
    require_same(value, read_file(&file, "", false));
    fclose(file.file);
}

/* Weak, because a build that only replays has no libFuzzer. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) __attribute__((weak));

/* Nearly every edit that moves a MAT file's bytes breaks its tags. So most only change a type, a size or a flag. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    if (!is_mat_5(data, size) || rand_r(&seed) % 4 == 0) return LLVMFuzzerMutate(data, size, room);
    uint8_t *word = data + MAT_HEADER + (size_t)rand_r(&seed) % ((size - MAT_HEADER) / 4) * 4;
    if (rand_r(&seed) % 2)
        word[rand_r(&seed) % 4 ? 0 : 2] = (uint8_t)(rand_r(&seed) % 20);
    else
        word[rand_r(&seed) % 4] ^= (uint8_t)(1 << rand_r(&seed) % 8);
    return size;
}

static void check_tuning(const char *text) {
    Schedule schedule = {""};
    if (tuning_parse("f.txt", "outputs 1\n", text, &schedule, &(slf_diag){0}) == SLF_OK)
        REQUIRE(strstr(text, schedule.text) && !strpbrk(schedule.text, " \n"));
}

static bool is_for_libraries(const uint8_t *data, size_t size) {
    Head head = {.count = size < sizeof head.bytes ? size : sizeof head.bytes};
    if (size) memcpy(head.bytes, data, head.count);
    const FileFormat *format = format_of_content(&head, "");
    if (format == format_of(".mat")) return head.bytes[MAT_HEADER - 4] == 2 || head.bytes[MAT_HEADER - 3] == 2;
    return format == format_of(".png") || format == format_of(".jpg") || format == format_of(".tif");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (is_for_libraries(data, size)) return 0;
    char *text = fuzz_string(data, size);
    check_tuning(text);
    MemoryFile file = file_of(data, size);
    slf_value *value = read_file(&file, text[0] == ':' ? text : "", false);
    if (text[0] == '\x93') require_same(value, read_file(&file, "", true));
    if (!value) value = read_file(&file, ":x", false);
    if (value) fingerprint(value);
    check_csv_round_trip(value);
    check_compressed_mat(data, size, value);
    slf_value_free(value);
    fclose(file.file);
    free(text);
    return 0;
}
