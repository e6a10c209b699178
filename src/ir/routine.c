/* Builds ROUTINE nodes, and runs them: each routine lays its operands out for the library, and packs the results. */
#include "ir/routine.h"

#include "ir/lapack.h"
#include "ir/node.h"

#include <complex.h>
#include <math.h>
#include <string.h>

#ifndef CMPLX /* glibc hides it from clang */
#define CMPLX(real, imaginary) __builtin_complex((double)(real), (double)(imaginary))
#endif

/* ---- Matrices ---- */

typedef struct {
    ElemType elem;
    bool is_complex;
    int rows, columns;
    int stride; /* between columns, in elements */
    char *data;
} Matrix;

static Matrix matrix_over(const HostArray *array, const void *data) {
    int rows = (int)host_array_extent(array, 0);
    return (Matrix){array->elem, array->is_complex, rows, (int)host_array_extent(array, 1), rows, (char *)data};
}

static Matrix operand(const ArrayOp *op, int index) { return matrix_over(op->args[index], op->args[index]->data); }
static Matrix result(const ArrayOp *op) { return matrix_over(op->result, op->out); }
static int variant(Matrix x) { return 2 * x.is_complex + (x.elem == T_F64); }
static size_t element_bytes(Matrix x) { return elem_bytes(x.elem) * (x.is_complex ? 2 : 1); }

static void *place(Matrix x, int row, int column) {
    return x.data + ((size_t)column * (size_t)x.stride + (size_t)row) * element_bytes(x);
}

static double complex get(Matrix x, int row, int column) {
    const void *parts = place(x, row, column);
    if (x.elem == T_F32) return CMPLX(((const float *)parts)[0], x.is_complex ? ((const float *)parts)[1] : 0);
    return CMPLX(((const double *)parts)[0], x.is_complex ? ((const double *)parts)[1] : 0);
}

static void set(Matrix x, int row, int column, double complex value) {
    void *parts = place(x, row, column);
    scalar_store(x.elem, parts, 0, scalar_from_double(x.elem, creal(value)));
    if (x.is_complex) scalar_store(x.elem, parts, 1, scalar_from_double(x.elem, cimag(value)));
}

/* Into the top left corner. */
static void copy_into(Matrix to, Matrix from) {
    for (int column = 0; column < from.columns; column++)
        memcpy(place(to, 0, column), place(from, 0, column), (size_t)from.rows * element_bytes(from));
}

static void set_last_row(Matrix x, Matrix column_vector) {
    for (int k = 0; k < x.columns; k++) set(x, x.rows - 1, k, get(column_vector, k, 0));
}

/* The next part of the scratch memory. */
static Matrix take(char **scratch, ElemType elem, bool is_complex, int rows, int columns) {
    Matrix x = {elem, is_complex, rows, columns, rows, *scratch};
    *scratch = place(x, 0, columns);
    return x;
}

/* LAPACK overwrites its input. */
static Matrix take_copy(char **scratch, Matrix x) {
    Matrix copy = take(scratch, x.elem, x.is_complex, x.rows, x.columns);
    copy_into(copy, x);
    return copy;
}

/* ---- Singular values and eigenvalues. A result of one row has no place for vectors. ---- */

static int run_svd(const ArrayOp *op) {
    char *scratch = op->scratch;
    Matrix out = result(op);
    Matrix a = take_copy(&scratch, operand(op, 0));
    Matrix values = take(&scratch, a.elem, false, a.columns, 1);
    bool has_vectors = out.rows > 1;
    int info = lapack()->gesdd[variant(a)](LAPACK_COLUMN_MAJOR, has_vectors ? 'S' : 'N', a.rows, a.columns, a.data,
                                           a.stride, values.data, out.data, out.stride,
                                           place(out, has_vectors ? a.rows : 0, 0), out.stride);
    if (info == 0) set_last_row(out, values);
    return info;
}

static int run_hermitian_eig(const ArrayOp *op) {
    char *scratch = op->scratch;
    Matrix out = result(op);
    Matrix a = take_copy(&scratch, operand(op, 0));
    Matrix values = take(&scratch, a.elem, false, a.rows, 1);
    int info = lapack()->heevd[variant(a)](LAPACK_COLUMN_MAJOR, out.rows > 1 ? 'V' : 'N', 'L', a.rows, a.data, a.stride,
                                           values.data);
    if (info != 0) return info;
    if (out.rows > 1) copy_into(out, a);
    set_last_row(out, values);
    return 0;
}

/* LAPACK gives the vectors of a conjugate pair as two real columns: the real and the imaginary part of the first. */
static void unpack_pairs(Matrix out, Matrix values, Matrix vectors) {
    for (int k = 0; k < out.columns; k++) {
        double imaginary = creal(get(values, k, 1));
        set(out, out.rows - 1, k, CMPLX(creal(get(values, k, 0)), imaginary));
        int first = imaginary < 0 ? k - 1 : k;
        for (int row = 0; row < out.rows - 1; row++) {
            double part = imaginary == 0 ? 0 : creal(get(vectors, row, first + 1));
            set(out, row, k, CMPLX(creal(get(vectors, row, first)), imaginary < 0 ? -part : part));
        }
    }
}

static int run_general_eig(const ArrayOp *op) {
    char *scratch = op->scratch;
    Matrix out = result(op);
    Matrix a = take_copy(&scratch, operand(op, 0));
    Matrix values = take(&scratch, a.elem, a.is_complex, a.rows, 2);
    char job = out.rows > 1 ? 'V' : 'N';
    if (a.is_complex) {
        int info = lapack()->complex_geev[a.elem == T_F64](LAPACK_COLUMN_MAJOR, 'N', job, a.rows, a.data, a.stride,
                                                           values.data, NULL, 1, out.data, out.stride);
        if (info == 0) set_last_row(out, values);
        return info;
    }
    Matrix vectors = take(&scratch, a.elem, false, a.rows, a.rows);
    int info = lapack()->real_geev[variant(a)](LAPACK_COLUMN_MAJOR, 'N', job, a.rows, a.data, a.stride, values.data,
                                               place(values, 0, 1), NULL, 1, vectors.data, vectors.stride);
    if (info == 0) unpack_pairs(out, values, vectors);
    return info;
}

/* ---- Elimination. A positive `info` names a bad pivot, which the result shows too. ---- */

static int run_lu(const ArrayOp *op) {
    Matrix a = operand(op, 0);
    Matrix out = result(op);
    int *pivots = op->scratch;
    copy_into(out, a);
    int info = lapack()->getrf[variant(a)](LAPACK_COLUMN_MAJOR, a.rows, a.columns, out.data, out.stride, pivots);
    if (info < 0) return info;
    int order = a.columns;
    bool is_odd = false;
    for (int row = 0; row < a.rows; row++) set(out, row, order, row + 1);
    for (int row = 0; row < a.rows && row < a.columns; row++) {
        int other = pivots[row] - 1;
        double complex moved = get(out, row, order);
        set(out, row, order, get(out, other, order));
        set(out, other, order, moved);
        is_odd ^= other != row;
    }
    for (int row = 0; row < a.rows; row++) set(out, row, order + 1, is_odd);
    return 0;
}

static int run_lu_solve(const ArrayOp *op) {
    Matrix a = operand(op, 0);
    Matrix x = result(op);
    int *pivots = op->scratch;
    for (int row = 0; row < a.rows; row++) pivots[row] = row + 1;
    copy_into(x, operand(op, 1));
    return lapack()->getrs[variant(a)](LAPACK_COLUMN_MAJOR, 'N', a.rows, x.columns, a.data, a.stride, pivots, x.data,
                                       x.stride);
}

static int run_cholesky(const ArrayOp *op) {
    Matrix r = result(op);
    copy_into(r, operand(op, 0));
    int info = lapack()->potrf[variant(r)](LAPACK_COLUMN_MAJOR, 'U', r.rows, r.data, r.stride);
    if (info > 0) set(r, info - 1, info - 1, NAN);
    return info < 0 ? info : 0;
}

/* ---- Householder reflections ---- */

/* Enough for blocks of 32 columns, and for the triangular factor of a block. */
static int workspace_count(int columns) { return columns < 1 << 20 ? 32 * columns + 65 * 64 : columns; }

static int factor_by_reflections(const ArrayOp *op, bool pivots) {
    char *scratch = op->scratch;
    Matrix a = operand(op, 0);
    Matrix out = result(op);
    Matrix taus = take(&scratch, a.elem, a.is_complex, a.columns, 1);
    Matrix work = take(&scratch, a.elem, a.is_complex, workspace_count(a.columns), 1);
    int *order = (void *)scratch;
    memset(order, 0, (size_t)a.columns * sizeof *order);
    copy_into(out, a);
    int info = pivots ? lapack()->geqp3[variant(a)](LAPACK_COLUMN_MAJOR, a.rows, a.columns, out.data, out.stride, order,
                                                    taus.data)
                      : lapack()->geqrf[variant(a)](LAPACK_COLUMN_MAJOR, a.rows, a.columns, out.data, out.stride,
                                                    taus.data, work.data, work.rows);
    for (int k = 0; k < a.columns && info == 0; k++) {
        set(out, a.rows, k, k < a.rows ? get(taus, k, 0) : 0);
        set(out, a.rows + 1, k, pivots ? order[k] : k + 1);
    }
    return info;
}

static int run_qr(const ArrayOp *op) { return factor_by_reflections(op, false); }
static int run_pivoted_qr(const ArrayOp *op) { return factor_by_reflections(op, true); }

static int reflect(const ArrayOp *op, char transpose) {
    char *scratch = op->scratch;
    Matrix x = result(op);
    Matrix a = take_copy(&scratch, operand(op, 0));
    Matrix taus = take(&scratch, a.elem, a.is_complex, x.rows < a.columns ? x.rows : a.columns, 1);
    Matrix work = take(&scratch, a.elem, a.is_complex, workspace_count(x.columns), 1);
    for (int k = 0; k < taus.rows; k++) set(taus, k, 0, get(a, x.rows, k));
    copy_into(x, operand(op, 1));
    return lapack()->unmqr[variant(a)](LAPACK_COLUMN_MAJOR, 'L', transpose, x.rows, x.columns, taus.rows, a.data,
                                       a.stride, taus.data, x.data, x.stride, work.data, work.rows);
}

static int run_apply_q(const ArrayOp *op) { return reflect(op, 'N'); }
static int run_undo_q(const ArrayOp *op) { return reflect(op, op->result->is_complex ? 'C' : 'T'); }

/* ---- Products ---- */

static bool are_adjoint(Matrix a, Matrix b) {
    if (a.rows != b.columns) return false;
    for (int k = 0; k < a.columns; k++)
        for (int i = 0; i < a.rows; i++)
            if (get(a, i, k) != conj(get(b, k, i))) return false;
    return true;
}

static void make_hermitian(Matrix x) {
    for (int k = 0; k < x.columns; k++) {
        set(x, k, k, creal(get(x, k, k)));
        for (int i = 0; i < k; i++) set(x, k, i, conj(get(x, i, k)));
    }
}

static int run_product(const ArrayOp *op) {
    Matrix a = operand(op, 0);
    Matrix b = operand(op, 1);
    Matrix c = result(op);
#define GEMM(function, one, zero)                                                                                      \
    function(LAPACK_COLUMN_MAJOR, CBLAS_AS_IT_IS, CBLAS_AS_IT_IS, c.rows, c.columns, a.columns, one, a.data, a.stride, \
             b.data, b.stride, zero, c.data, c.stride)
    if (!a.is_complex && a.elem == T_F32)
        GEMM(lapack()->sgemm, 1, 0);
    else if (!a.is_complex)
        GEMM(lapack()->dgemm, 1, 0);
    else if (a.elem == T_F32)
        GEMM(lapack()->complex_gemm[0], &(float complex){1}, &(float complex){0});
    else
        GEMM(lapack()->complex_gemm[1], &(double complex){1}, &(double complex){0});
#undef GEMM
    /* The two triangles may round differently, and eig(X' * X) depends on their being the same. */
    if (are_adjoint(a, b)) make_hermitian(c);
    return 0;
}

/* ---- The table ---- */

static const Routine routines[] = {
    {"singular_values", 1, ROWS_ONE, COLUMNS_N, false, true, run_svd},
    {"svd", 1, ROWS_M_N_AND_ONE, COLUMNS_N, false, true, run_svd},
    {"hermitian_values", 1, ROWS_ONE, COLUMNS_N, false, true, run_hermitian_eig},
    {"hermitian_eig", 1, ROWS_M_AND_ONE, COLUMNS_N, false, true, run_hermitian_eig},
    {"general_values", 1, ROWS_ONE, COLUMNS_N, true, true, run_general_eig},
    {"general_eig", 1, ROWS_M_AND_ONE, COLUMNS_N, true, true, run_general_eig},
    {"lu", 1, ROWS_M, COLUMNS_N_AND_TWO, false, false, run_lu},
    {"lu_solve", 2, ROWS_M, COLUMNS_OF_B, false, false, run_lu_solve},
    {"cholesky", 1, ROWS_M, COLUMNS_N, false, false, run_cholesky},
    {"qr", 1, ROWS_M_AND_TWO, COLUMNS_N, false, false, run_qr},
    {"pivoted_qr", 1, ROWS_M_AND_TWO, COLUMNS_N, false, true, run_pivoted_qr},
    {"apply_q", 2, ROWS_OF_B, COLUMNS_OF_B, false, false, run_apply_q},
    {"undo_q", 2, ROWS_OF_B, COLUMNS_OF_B, false, false, run_undo_q},
    {"product", 2, ROWS_M, COLUMNS_OF_B, false, false, run_product},
};

const Routine *routine_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(routines); i++)
        if (strcmp(routines[i].name, name) == 0) return &routines[i];
    return NULL;
}

bool routines_are_available(void) { return lapack() != NULL; }

static Dim result_rows(IrBuilder *b, const Routine *routine, IrNode *const *args) {
    const Shape *a = &args[0]->type.shape;
    switch (routine->rows) {
    case ROWS_ONE: return ir_static_dim(b, 1);
    case ROWS_M_AND_ONE: return ir_static_dim(b, shape_capacity(a, 0) + 1);
    case ROWS_M_AND_TWO: return ir_static_dim(b, shape_capacity(a, 0) + 2);
    case ROWS_OF_B: return ir_axis(b, &args[1]->type.shape, 0);
    case ROWS_M_N_AND_ONE: return ir_static_dim(b, shape_capacity(a, 0) + shape_capacity(a, 1) + 1);
    case ROWS_M: break;
    }
    return ir_axis(b, a, 0);
}

static Dim result_columns(IrBuilder *b, const Routine *routine, IrNode *const *args) {
    const Shape *a = &args[0]->type.shape;
    switch (routine->columns) {
    case COLUMNS_N_AND_TWO: return ir_static_dim(b, shape_capacity(a, 1) + 2);
    case COLUMNS_OF_B: return ir_axis(b, &args[1]->type.shape, 1);
    case COLUMNS_N: break;
    }
    return ir_axis(b, a, 1);
}

IrNode *ir_routine(IrBuilder *b, const Routine *routine, IrNode *const *args) {
    const Type *a = &args[0]->type;
    Dim dims[2];
    dims[0] = result_rows(b, routine, args);
    dims[1] = result_columns(b, routine, args);
    Type type = {a->elem, a->is_complex || routine->is_always_complex, ir_shape(dims, 2)};
    return ir_make(b, &(IrNode){.op = IR_ROUTINE,
                                .type = type,
                                .args = (IrNode **)args,
                                .nargs = routine->operands,
                                .as.routine = routine});
}

/* At most a copy of A, as many vectors, two columns of values, and a workspace. */
size_t routine_scratch_bytes(const ArrayOp *op) {
    Matrix a = operand(op, 0);
    return (2 * (size_t)a.rows * ((size_t)a.columns + 1) + (size_t)workspace_count(result(op).columns)) *
           element_bytes(a);
}

static bool is_finite(Matrix x) {
    for (int column = 0; column < x.columns; column++)
        for (int row = 0; row < x.rows; row++)
            if (!isfinite(creal(get(x, row, column))) || !isfinite(cimag(get(x, row, column)))) return false;
    return true;
}

static void fill_with_nan(Matrix x) {
    for (int column = 0; column < x.columns; column++)
        for (int row = 0; row < x.rows; row++) set(x, row, column, NAN);
}

void routine_run(Context *ctx, const ArrayOp *op) {
    const Routine *routine = op->node->as.routine;
    int info = 0;
    if (routine->needs_finite && !is_finite(operand(op, 0)))
        fill_with_nan(result(op));
    else
        info = routine->run(op);
    if (info == LAPACK_OUT_OF_MEMORY) fail_at(ctx, op->node->span, SLF_ERR_MEMORY, "out of host memory");
    if (info > 0)
        fail_at(ctx, op->node->span, SLF_ERR_SOURCE, "the decomposition did not converge; try scaling the matrix");
    ENSURE(ctx, info == 0);
}
