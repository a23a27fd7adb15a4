/* A formula at one point, over an array and as a function pointer, and then a flow. */
#include <stdio.h>
#include <stdlib.h>

#include <kiln/kiln.h>

static void check(kiln_status status) {
    if (status == KILN_OK) return;
    fprintf(stderr, "%s\n", kiln_last_error());
    exit(1);
}

int main(void) {
    kiln_engine* engine = NULL;
    check(kiln_engine_create(NULL, &engine));

    const char* const variables[] = {"x"};
    const kiln_constant constants[] = {{"w", 2}};
    kiln_formula* profile = NULL;
    check(kiln_formula_create(engine, "exp(-(x/w)^2)", variables, 1, constants, 1, 0, &profile));

    double xs[] = {0, 1, 2};
    double values[3];
    const kiln_input input = {.array = {.data = xs, .size = 3}};
    const kiln_array output = {.data = values, .size = 3};
    check(kiln_formula_evaluate(profile, &input, 1, &output, 1, NULL));
    printf("array: %.4f %.4f %.4f\n", values[0], values[1], values[2]);

    kiln_function* function = NULL;
    kiln_address address = NULL;
    check(kiln_function_create(profile, &function, &address));
    printf("pointer: %.4f\n", ((double (*)(double))address)(2));

    const kiln_boundary lid = {.face = "y+", .velocity = {"0.05"}};
    const kiln_lattice_options couette = {.descriptor = "D2Q9",
                                          .size = {4, 16},
                                          .periodic = {1},
                                          .omega = "1",
                                          .boundaries = &lid,
                                          .boundary_count = 1};
    kiln_lattice* lattice = NULL;
    kiln_reduced speed;
    check(kiln_lattice_create(engine, &couette, &lattice));
    check(kiln_lattice_step(lattice, 3000, NULL));
    check(kiln_lattice_reduce(lattice, "ux", KILN_MEAN, &speed, 1, NULL));
    printf("mean speed: %.4f\n", speed.value);

    kiln_lattice_destroy(lattice);
    kiln_function_destroy(function);
    kiln_formula_destroy(profile);
    kiln_engine_destroy(engine);
    return 0;
}
