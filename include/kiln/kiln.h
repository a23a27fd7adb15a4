/* The C API. docs/c.md is its manual, and the C++ headers state each call's contract.
 *
 * A function that can fail returns a status, and then leaves its results untouched. A struct of zeros has the
 * defaults. Each object may outlive those that it was made from, and destroying NULL does nothing. A stream
 * is a cudaStream_t, or NULL for the default one and on the host. */
#ifndef KILN_H
#define KILN_H

/* NOLINTBEGIN(modernize-*, performance-enum-size): this is C. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum kiln_status {
    KILN_OK,
    KILN_ERROR_FORMULA,
    KILN_ERROR_ARGUMENT,
    KILN_ERROR_ARITHMETIC,
    KILN_ERROR_DIVERGED,
    KILN_ERROR_UNAVAILABLE,
    KILN_ERROR_MEMORY,
    KILN_ERROR_INTERNAL
} kiln_status;

/* Why this thread's last failed call failed, or "". It is valid until the next one fails. */
const char* kiln_last_error(void);
const char* kiln_version(void);

/* ---- Engines ---- */

enum { KILN_BACKEND_AUTO, KILN_BACKEND_CUDA, KILN_BACKEND_HOST };
enum { KILN_MODE_AUTO, KILN_MODE_JIT, KILN_MODE_INTERPRET };
enum { KILN_HOST, KILN_DEVICE };

typedef struct kiln_engine_options {
    int backend;
    int mode;
    int has_device; /* If it is 0, Kiln works in the thread's current context, or else on GPU 0. */
    int device;
    const char* cache_directory; /* NULL for the environment's, and "" for none. */
} kiln_engine_options;

typedef struct kiln_engine kiln_engine;

/* `options` may be NULL. */
kiln_status kiln_engine_create(const kiln_engine_options* options, kiln_engine** engine);
void kiln_engine_destroy(kiln_engine* engine);
/* Gives KILN_HOST or KILN_DEVICE: where it computes. */
kiln_status kiln_engine_memory(const kiln_engine* engine, int* memory);
kiln_status kiln_engine_synchronize(const kiln_engine* engine, void* stream);

/* ---- Formulas ---- */

enum { KILN_F64, KILN_F32, KILN_I64, KILN_I32, KILN_U8 };
enum { KILN_INTEGER_FORMULA = 1, KILN_FLOAT_ARITHMETIC = 2, KILN_FAST_MATH = 4 };
enum { KILN_SUM, KILN_MIN, KILN_MAX, KILN_MEAN };
enum { KILN_ARRAY, KILN_NUMBER, KILN_INTEGER, KILN_AXIS };

typedef struct kiln_constant {
    const char* name;
    double value;
} kiln_constant;

typedef struct kiln_array {
    void* data; /* An input's is only read. */
    int64_t size;
    int64_t stride; /* In elements. 0 stands for 1. */
    int element;
    int memory;
} kiln_array;

/* `kind` says which members count. */
typedef struct kiln_input {
    int kind;
    kiln_array array;
    double number;
    int64_t integer;
    double low, high; /* An axis has `count` points, with both ends. */
    int64_t count;
} kiln_input;

typedef struct kiln_reduced {
    double value;
    int64_t integer; /* The exact sum, minimum or maximum of an integer formula. */
    int64_t non_finite;
    int64_t first_non_finite;
} kiln_reduced;

typedef struct kiln_formula kiln_formula;

kiln_status kiln_formula_create(const kiln_engine* engine, const char* text, const char* const* variables,
                                int variable_count, const kiln_constant* constants, int constant_count,
                                int flags, kiln_formula** formula);
void kiln_formula_destroy(kiln_formula* formula);
kiln_status kiln_formula_output_count(const kiln_formula* formula, int* count);
kiln_status kiln_formula_set(kiln_formula* formula, const char* constant, double value);
kiln_status kiln_formula_set_integer(kiln_formula* formula, const char* constant, int64_t value);

/* One point, on the calling thread and with no compiler. */
kiln_status kiln_formula_at(const kiln_formula* formula, const double* point, int variable_count,
                            double* outputs, int output_count);
kiln_status kiln_formula_at_integer(const kiln_formula* formula, const int64_t* point, int variable_count,
                                    int64_t* outputs, int output_count);
kiln_status kiln_formula_evaluate(const kiln_formula* formula, const kiln_input* inputs, int input_count,
                                  const kiln_array* outputs, int output_count, void* stream);
/* Compiles now what such a call needs. */
kiln_status kiln_formula_prepare(const kiln_formula* formula, const kiln_input* inputs, int input_count,
                                 const kiln_array* outputs, int output_count);
kiln_status kiln_formula_reduce(const kiln_formula* formula, int reduction, const kiln_input* inputs,
                                int input_count, kiln_reduced* results, int result_count, void* stream);

/* A formula as machine code for this CPU. */
typedef struct kiln_function kiln_function;
typedef void (*kiln_address)(void);

/* Cast `address` to double (*)(double, ...) for a real formula with one output, and otherwise to
 * _Bool (*)(T, ..., T* outputs), which gives 0 after an integer overflow or a division by zero. */
kiln_status kiln_function_create(const kiln_formula* formula, kiln_function** function,
                                 kiln_address* address);
void kiln_function_destroy(kiln_function* function);
kiln_status kiln_function_set(kiln_function* function, const char* constant, double value);

/* ---- Fields ---- */

/* Zeros are an array for each component, and a tile of 1 is an array of structs. A group of 0 stands for 1.
 */
typedef struct kiln_layout {
    int64_t tile, group, stride;
} kiln_layout;

typedef struct kiln_field_shape {
    int rank;
    int64_t extents[4]; /* The first is the fastest. */
    int64_t components; /* 0 stands for 1. */
    kiln_layout layout;
    int element;
    int memory;
} kiln_field_shape;

typedef struct kiln_piece {
    int64_t first, count;
} kiln_piece;

typedef struct kiln_field kiln_field;

/* The elements that such a field takes. */
kiln_status kiln_field_size(const kiln_field_shape* shape, int64_t* size);
/* A field of zeros. */
kiln_status kiln_field_create(const kiln_engine* engine, const char* name, const kiln_field_shape* shape,
                              kiln_field** field);
/* A field in `size` elements of the caller's. */
kiln_status kiln_field_wrap(const char* name, const kiln_field_shape* shape, void* data, int64_t size,
                            kiln_field** field);
void kiln_field_destroy(kiln_field* field);
kiln_status kiln_field_column(const kiln_field* field, int64_t component, void** address);
/* Between the host and the device. It waits. */
kiln_status kiln_field_copy(const kiln_engine* engine, const kiln_field* source, const kiln_field* target,
                            void* stream);
/* Between layouts. With NULL for `pieces`, all the sites. */
kiln_status kiln_field_convert(const kiln_engine* engine, const kiln_field* source, const kiln_field* target,
                               const kiln_piece* pieces, int64_t piece_count, int64_t shift, void* stream);

typedef struct kiln_registry kiln_registry;

kiln_status kiln_registry_create(const kiln_engine* engine, kiln_registry** registry);
void kiln_registry_destroy(kiln_registry* registry);
kiln_status kiln_registry_add(kiln_registry* registry, const kiln_field* field);
kiln_status kiln_registry_remove(kiln_registry* registry, const char* name);
kiln_status kiln_registry_swap(kiln_registry* registry, const char* first, const char* second);
/* The field that has this name now. Destroy it as any other. */
kiln_status kiln_registry_field(const kiln_registry* registry, const char* name, kiln_field** field);

/* A formula over a registry's fields, at each site whose stencil lies within them. */
typedef struct kiln_stencil kiln_stencil;

kiln_status kiln_stencil_create(const kiln_registry* registry, const char* text,
                                const kiln_constant* constants, int constant_count, int flags,
                                kiln_stencil** stencil);
void kiln_stencil_destroy(kiln_stencil* stencil);
kiln_status kiln_stencil_set(kiln_stencil* stencil, const char* constant, double value);
kiln_status kiln_stencil_evaluate(const kiln_stencil* stencil, const char* const* outputs, int output_count,
                                  void* stream);
kiln_status kiln_stencil_reduce(const kiln_stencil* stencil, int reduction, kiln_reduced* results,
                                int result_count, void* stream);

/* ---- Permutations ---- */

enum { KILN_GATHER, KILN_ACCUMULATE };

typedef struct kiln_record {
    int64_t table, from, to;
} kiln_record;

typedef struct kiln_permutation kiln_permutation;

/* `indices` has an entry for each of `scales`. Both are on the host, and hold tables of `length`. */
kiln_status kiln_permutation_create(const kiln_engine* engine, int kind, int64_t length,
                                    const int64_t* indices, const kiln_array* scales,
                                    const kiln_record* records, int64_t record_count,
                                    kiln_permutation** permutation);
void kiln_permutation_destroy(kiln_permutation* permutation);
kiln_status kiln_permutation_run(const kiln_permutation* permutation, const kiln_array* source,
                                 const kiln_array* target, void* stream);

/* ---- Lattices ---- */

enum { KILN_PRECISION_F64, KILN_PRECISION_F32, KILN_PRECISION_F16 };
enum { KILN_STREAMING_AUTO, KILN_STREAMING_AA, KILN_STREAMING_AB, KILN_STREAMING_MULTISTEP };
enum { KILN_WALL, KILN_INLET, KILN_OUTLET };

/* Here each value is a formula, which may be a plain number, or NULL. The members are a case file's keys. */
typedef struct kiln_boundary {
    int type;
    const char* face; /* Such as "x-". */
    const char* where;
    const char* velocity[3];
    const char* density;
} kiln_boundary;

typedef struct kiln_lattice_options {
    const char* descriptor;
    int64_t size[3];
    int periodic[3];
    int precision;
    int streaming;
    const char* collision; /* A built-in one's name, or a formula. */
    const char *omega, *viscosity, *omega_odd, *smagorinsky;
    const char* force[3];
    const char* initial_density;
    const char* initial_velocity[3];
    const kiln_boundary* boundaries;
    int boundary_count;
    const kiln_constant* constants;
    int constant_count;
    const kiln_registry* fields;
} kiln_lattice_options;

typedef struct kiln_lattice kiln_lattice;

kiln_status kiln_lattice_create(const kiln_engine* engine, const kiln_lattice_options* options,
                                kiln_lattice** lattice);
void kiln_lattice_destroy(kiln_lattice* lattice);
kiln_status kiln_lattice_step(kiln_lattice* lattice, int64_t steps, void* stream);
kiln_status kiln_lattice_time(const kiln_lattice* lattice, int64_t* time);
kiln_status kiln_lattice_set(kiln_lattice* lattice, const char* constant, double value);
/* Replaces each fluid cell's populations by an operator's. */
kiln_status kiln_lattice_modify(kiln_lattice* lattice, const char* formula, void* stream);

/* These wait, and fail if the flow has diverged. A functor is "density", "velocity" or a formula. */

/* `values` are `size` doubles on the host: the first output for each cell, and then the next. */
kiln_status kiln_lattice_read(const kiln_lattice* lattice, const char* functor, double* values, int64_t size,
                              void* stream);
/* To components of the lattice's fields. */
kiln_status kiln_lattice_evaluate(const kiln_lattice* lattice, const char* functor,
                                  const char* const* outputs, int output_count, void* stream);
kiln_status kiln_lattice_reduce(const kiln_lattice* lattice, const char* functor, int reduction,
                                kiln_reduced* results, int result_count, void* stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size) */

#endif
