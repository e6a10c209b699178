/* Loads matio, and collects its error log. */
#include "io/mat_library.h"

Matio matio;
pthread_mutex_t matio_lock = PTHREAD_MUTEX_INITIALIZER;

/* matio's log callback takes no pointer of ours. */
static struct {
    bool pending;
    char text[256];
} logged;

const MatClass mat_classes[] = {
    [SLF_DOUBLE] = {MAT_C_DOUBLE, MAT_T_DOUBLE}, [SLF_SINGLE] = {MAT_C_SINGLE, MAT_T_SINGLE},
    [SLF_INT8] = {MAT_C_INT8, MAT_T_INT8},       [SLF_UINT8] = {MAT_C_UINT8, MAT_T_UINT8},
    [SLF_INT16] = {MAT_C_INT16, MAT_T_INT16},    [SLF_UINT16] = {MAT_C_UINT16, MAT_T_UINT16},
    [SLF_INT32] = {MAT_C_INT32, MAT_T_INT32},    [SLF_UINT32] = {MAT_C_UINT32, MAT_T_UINT32},
    [SLF_INT64] = {MAT_C_INT64, MAT_T_INT64},    [SLF_UINT64] = {MAT_C_UINT64, MAT_T_UINT64},
    [SLF_LOGICAL] = {MAT_C_UINT8, MAT_T_UINT8},  [SLF_CHAR] = {MAT_C_CHAR, MAT_T_UINT16},
};

static void record_error(int level, const char *message) {
    if (logged.pending || !(level & (MATIO_LOG_LEVEL_ERROR | MATIO_LOG_LEVEL_CRITICAL))) return;
    snprintf(logged.text, sizeof logged.text, "%.*s", (int)strcspn(message, "\n"), message);
    logged.pending = true;
}

const char *matio_take_error(void) {
    bool pending = logged.pending;
    logged.pending = false;
    return pending ? logged.text : NULL;
}

/* Older versions of matio declare the message without const. */
typedef int SetLog(const char *program, void (*log)(int level, const char *message));

static void set_log(void) { ((SetLog *)matio.Mat_LogInitFunc)("slicefuse", record_error); }

slf_status mat_require(slf_diag *diag) {
    static const char *const names[] = {MATIO_FUNCTIONS(AS_FUNCTION_NAME) NULL};
    return library_require(&(OptionalLibrary){MATIO_SONAME, MATIO_FOLDER, ".mat", names, &matio, set_log}, diag);
}
