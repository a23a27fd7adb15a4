#include "c/bridge.hpp"

namespace kiln::c {
namespace {

thread_local std::string kept_message;
thread_local const char* last_message = "";

kiln_status failed(kiln_status status, const char* message) noexcept {
    try {
        last_message = kept_message.assign(message).c_str();
    } catch (const std::bad_alloc&) {
        last_message = "out of memory";
    }
    return status;
}

} // namespace

kiln_status caught() noexcept {
    static_assert(KILN_ERROR_INTERNAL == 1 + static_cast<int>(Error::Kind::internal),
                  "the statuses follow the kinds");
    try {
        throw;
    } catch (const Error& error) {
        return failed(static_cast<kiln_status>(1 + static_cast<int>(error.kind())), error.what());
    } catch (const std::bad_alloc&) {
        return failed(KILN_ERROR_MEMORY, "out of memory");
    } catch (const std::exception& error) {
        return failed(KILN_ERROR_INTERNAL, error.what());
    } catch (...) {
        return failed(KILN_ERROR_INTERNAL, "an unknown exception");
    }
}

Element element_from(int number) {
    constexpr std::array all{Element::f64, Element::f32, Element::i64, Element::i32, Element::u8};
    return all[choice<std::size_t>(number, all.size(), "element")];
}

Array array_of(const kiln_array& array) {
    Array view;
    view.data = array.data;
    view.size = array.size;
    view.stride = array.stride == 0 ? 1 : array.stride;
    view.element = element_from(array.element);
    view.memory = memory_of(array.memory);
    return view;
}

FormulaOptions options_of(int flags) {
    static_cast<void>(choice<int>(flags, 2 * KILN_FAST_MATH, "flags"));
    return {.float_arithmetic = (flags & KILN_FLOAT_ARITHMETIC) != 0,
            .fast_math = (flags & KILN_FAST_MATH) != 0};
}

std::vector<Constant> constants_of(const kiln_constant* constants, int count) {
    std::vector<Constant> all;
    for (const kiln_constant& constant : items(constants, count, "constants"))
        all.push_back({text(constant.name, "constants[].name"), constant.value});
    return all;
}

std::vector<std::string_view> names_of(const char* const* names, int count, const char* name) {
    std::vector<std::string_view> all;
    for (const char* const each : items(names, count, name)) {
        if (each == nullptr) refuse("'{}[{}]' is NULL", name, all.size());
        all.emplace_back(each);
    }
    return all;
}

void give(std::span<const Reduced> reduced, kiln_reduced* results, int count) {
    if (count != std::ssize(reduced)) refuse("there are {} results, but room for {}", reduced.size(), count);
    kiln_reduced* next = items(results, count, "results").data();
    for (const auto& [value, non_finite, first] : reduced)
        *next++ = {value.real(), value.integer(), non_finite, first};
}

} // namespace kiln::c

using namespace kiln;
using namespace kiln::c;

const char* kiln_last_error() { return last_message; }
const char* kiln_version() { return version().data(); }

kiln_status kiln_engine_create(const kiln_engine_options* options, kiln_engine** engine) {
    return create(engine, "engine", [&] {
        const kiln_engine_options chosen = options != nullptr ? *options : kiln_engine_options{};
        EngineOptions made{choice<Backend>(chosen.backend, 3, "backend"),
                           choice<Mode>(chosen.mode, 3, "mode")};
        if (chosen.has_device != 0) made.device = chosen.device;
        if (chosen.cache_directory != nullptr) made.cache.directory = chosen.cache_directory;
        return Engine(made);
    });
}

void kiln_engine_destroy(kiln_engine* engine) { delete engine; }

kiln_status kiln_engine_memory(const kiln_engine* engine, int* memory) {
    return guarded([&] {
        given(memory, "memory") =
            given(engine, "engine").object.backend() == Backend::cuda ? KILN_DEVICE : KILN_HOST;
    });
}

kiln_status kiln_engine_synchronize(const kiln_engine* engine, void* stream) {
    return guarded([&] { given(engine, "engine").object.synchronize({stream}); });
}
