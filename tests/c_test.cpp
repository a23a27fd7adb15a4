#include <thread>

#include <kiln/kiln.h>

#include "support.hpp"

#define CHECK_OK(call) REQUIRE_MESSAGE((call) == KILN_OK, std::string(kiln_last_error()))
#define CHECK_STATUS(call, status, part)                                                                     \
    do {                                                                                                     \
        CHECK((call) == (status));                                                                           \
        CHECK_HAS(kiln_last_error(), part);                                                                  \
    } while (false)

namespace kiln::test {
namespace {

using Values = std::vector<double>;

struct CEngine {
    CEngine() {
        const kiln_engine_options options{on_gpu() ? KILN_BACKEND_CUDA : KILN_BACKEND_HOST, KILN_MODE_AUTO, 0,
                                          0, ""};
        CHECK_OK(kiln_engine_create(&options, &handle));
        CHECK_OK(kiln_engine_memory(handle, &memory));
    }
    ~CEngine() {
        for (kiln_field* const field : fields) kiln_field_destroy(field);
        kiln_engine_destroy(handle);
    }
    CEngine(const CEngine&) = delete;
    CEngine& operator=(const CEngine&) = delete;

    [[nodiscard]] kiln_field_shape shape(std::int64_t sites, std::int64_t components,
                                         std::int64_t tile) const {
        return {1, {sites}, components, {tile, 0, 0}, KILN_F64, memory};
    }
    kiln_field* field(const char* name, const kiln_field_shape& form) {
        CHECK_OK(kiln_field_create(handle, name, &form, &fields.emplace_back()));
        return fields.back();
    }
    Values read(const kiln_field* field, kiln_field_shape form) {
        std::int64_t size = 0;
        CHECK_OK(kiln_field_size(&form, &size));
        Values values(size);
        form.memory = KILN_HOST;
        CHECK_OK(kiln_field_wrap("copy", &form, values.data(), size, &fields.emplace_back()));
        CHECK_OK(kiln_field_copy(handle, field, fields.back(), nullptr));
        return values;
    }
    [[nodiscard]] kiln_array array(const kiln_field* field, std::int64_t size) const {
        kiln_array all{nullptr, size, 0, KILN_F64, memory};
        CHECK_OK(kiln_field_column(field, 0, &all.data));
        return all;
    }

    kiln_engine* handle = nullptr;
    int memory = -1;
    std::vector<kiln_field*> fields;
};

TEST_SUITE_BEGIN("embed");

TEST_CASE_FIXTURE(CEngine, "the C API evaluates and reduces formulas") {
    const std::array names{"x", "n", "k"};
    const kiln_constant constant{"a", 2};
    kiln_formula* formula = nullptr;
    CHECK_OK(kiln_formula_create(handle, "a*x + n*k", names.data(), 3, &constant, 1, 0, &formula));
    CHECK_OK(kiln_formula_set(formula, "a", 10));
    std::array<float, 6> k{1, 0, 2, 0, 3, 0};
    std::array<kiln_input, 3> inputs{};
    inputs[0] = {KILN_AXIS, {}, 0, 0, 0, 2, 3};
    inputs[1] = {KILN_NUMBER, {}, 0.5, 0, 0, 0, 0};
    inputs[2].array = {k.data(), 3, 2, KILN_F32, KILN_HOST};
    Values values(3);
    const kiln_array output{values.data(), 3, 0, KILN_F64, KILN_HOST};
    CHECK_OK(kiln_formula_prepare(formula, inputs.data(), 3, &output, 1));
    CHECK_OK(kiln_formula_evaluate(formula, inputs.data(), 3, &output, 1, nullptr));
    CHECK(values == Values{0.5, 11, 21.5});
    kiln_reduced sum{};
    CHECK_OK(kiln_formula_reduce(formula, KILN_SUM, inputs.data(), 3, &sum, 1, nullptr));
    CHECK(sum.value == 33);
    CHECK_OK(kiln_formula_at(formula, Values{1, 2, 3}.data(), 3, values.data(), 1));
    CHECK(values[0] == 16);
    kiln_formula_destroy(formula);

    CHECK_OK(
        kiln_formula_create(handle, "a // x", names.data(), 1, &constant, 1, KILN_INTEGER_FORMULA, &formula));
    CHECK_OK(kiln_formula_set_integer(formula, "a", INT64_MAX));
    std::int64_t value = 1;
    CHECK_OK(kiln_formula_at_integer(formula, &value, 1, &value, 1));
    CHECK(value == INT64_MAX);
    value = 0;
    CHECK_STATUS(kiln_formula_at_integer(formula, &value, 1, &value, 1), KILN_ERROR_ARITHMETIC,
                 "division by zero");
    kiln_formula_destroy(formula);
}

TEST_CASE_FIXTURE(CEngine, "the C API reports mistakes, to the thread that made them") {
    kiln_formula* formula = nullptr;
    CHECK_STATUS(kiln_formula_create(handle, "1 +", nullptr, 0, nullptr, 0, 0, &formula), KILN_ERROR_FORMULA,
                 "line 1");
    CHECK_STATUS(kiln_formula_create(handle, nullptr, nullptr, 0, nullptr, 0, 0, &formula),
                 KILN_ERROR_ARGUMENT, "'text' is NULL");
    CHECK_STATUS(kiln_formula_create(handle, "1", nullptr, 2, nullptr, 0, 0, &formula), KILN_ERROR_ARGUMENT,
                 "'variables' is NULL");
    CHECK_STATUS(kiln_formula_create(handle, "1", nullptr, 0, nullptr, -1, 0, &formula), KILN_ERROR_ARGUMENT,
                 "cannot have -1 entries");
    CHECK_STATUS(kiln_formula_create(nullptr, "1", nullptr, 0, nullptr, 0, 0, &formula), KILN_ERROR_ARGUMENT,
                 "'engine' is NULL");
    CHECK(formula == nullptr);
    std::string elsewhere = "unread";
    std::thread([&] { elsewhere = kiln_last_error(); }).join();
    CHECK(elsewhere.empty());

    kiln_field* field = nullptr;
    kiln_field_shape form = shape(std::int64_t{1} << 46, 1, 0);
    CHECK(kiln_field_create(handle, "f", &form, &field) == KILN_ERROR_MEMORY);
    form.element = 9;
    CHECK_STATUS(kiln_field_create(handle, "f", &form, &field), KILN_ERROR_ARGUMENT, "'element' is 9");
    kiln_formula_destroy(nullptr);
    CHECK(kiln_version() == version());
}

TEST_CASE_FIXTURE(CEngine, "the C API has fields, stencils, conversions and permutations") {
    kiln_field* const u = field("u", shape(3, 2, 0));
    kiln_field* const turned = field("v", shape(3, 2, 1));
    kiln_registry* registry = nullptr;
    kiln_stencil* stencil = nullptr;
    CHECK_OK(kiln_registry_create(handle, &registry));
    CHECK_OK(kiln_registry_add(registry, u));
    CHECK_OK(kiln_stencil_create(registry, "[i + 1, 10*(i + 1)]", nullptr, 0, 0, &stencil));
    CHECK_OK(kiln_stencil_evaluate(stencil, std::array{"u"}.data(), 1, nullptr));
    kiln_stencil_destroy(stencil);
    CHECK_OK(kiln_stencil_create(registry, "u.1(1) - u.0", nullptr, 0, 0, &stencil));
    kiln_reduced sum{};
    CHECK_OK(kiln_stencil_reduce(stencil, KILN_SUM, &sum, 1, nullptr));
    CHECK(sum.value == 47);
    kiln_stencil_destroy(stencil);
    kiln_registry_destroy(registry);

    const kiln_piece piece{1, 2};
    CHECK_OK(kiln_field_convert(handle, u, turned, &piece, 1, 0, nullptr));
    CHECK(read(turned, shape(3, 2, 1)) == Values{0, 0, 2, 20, 3, 30});

    Values scales{1, -1};
    const kiln_array factors{scales.data(), 2, 0, KILN_F64, KILN_HOST};
    const kiln_record record{0, 3, 0};
    kiln_permutation* permutation = nullptr;
    CHECK_OK(kiln_permutation_create(handle, KILN_GATHER, 2, std::array<std::int64_t, 2>{1, 0}.data(),
                                     &factors, &record, 1, &permutation));
    const std::array arrays{array(u, 6), array(turned, 6)};
    CHECK_OK(kiln_permutation_run(permutation, arrays.data(), &arrays[1], nullptr));
    CHECK(read(turned, shape(3, 2, 1)) == Values{20, -10, 2, 20, 3, 30});
    kiln_permutation_destroy(permutation);
}

TEST_CASE_FIXTURE(CEngine, "a lattice through the C API is that of the C++ API") {
    const kiln_constant constant{"g", 1e-5};
    const kiln_boundary inlet{KILN_INLET, "x-", nullptr, {"0.02"}, nullptr};
    kiln_lattice_options options{};
    options.descriptor = "D2Q9";
    options.size[0] = options.size[1] = 6;
    options.collision = "trt";
    options.viscosity = "0.1";
    options.force[1] = "g*x";
    options.boundaries = &inlet;
    options.constants = &constant;
    options.boundary_count = options.constant_count = 1;
    kiln_lattice* lattice = nullptr;
    CHECK_OK(kiln_lattice_create(handle, &options, &lattice));
    CHECK_OK(kiln_lattice_step(lattice, 9, nullptr));
    Values velocity(72);
    CHECK_OK(kiln_lattice_read(lattice, "velocity", velocity.data(), 72, nullptr));
    Lattice twin(engine(), {.descriptor = "D2Q9",
                            .size = {6, 6},
                            .fluid = {.collision = Collision::trt, .viscosity = 0.1, .force = {0, "g*x"}},
                            .boundaries = {{Boundary::Type::inlet, Face::x_low, {}, {0.02, 0}}},
                            .constants = {{"g", 1e-5}}});
    twin.step(9);
    CHECK_SAME(velocity, twin.velocity());

    CHECK_STATUS(kiln_lattice_read(lattice, "density", velocity.data(), 72, nullptr), KILN_ERROR_ARGUMENT,
                 "gives 36 values");
    CHECK_OK(kiln_lattice_modify(lattice, "-f", nullptr));
    CHECK_STATUS(kiln_lattice_read(lattice, "density", velocity.data(), 36, nullptr), KILN_ERROR_DIVERGED,
                 "at step 9");
    kiln_lattice_destroy(lattice);
    options.collision = "tr";
    CHECK_STATUS(kiln_lattice_create(handle, &options, &lattice), KILN_ERROR_ARGUMENT,
                 "'tr' is none of bgk, trt");
}

TEST_SUITE_END();

} // namespace
} // namespace kiln::test
