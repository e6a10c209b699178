/* Loads libzip. */
#include "io/npz_library.h"

Libzip libzip;

slf_status npz_require(slf_diag *diag) {
    static const char *const names[] = {LIBZIP_FUNCTIONS(AS_FUNCTION_NAME) NULL};
    return library_require(&(OptionalLibrary){ZIP_SONAME, ZIP_FOLDER, ".npz", names, &libzip, NULL}, diag);
}
