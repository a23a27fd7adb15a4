#include "embed_support.hpp"

#include <algorithm>

#include "app_kernels.hpp"

#ifdef KILN_APP_DIRECTORY
#define KILN_INCLUDE_FILE(symbol, file)                                                                      \
    __asm__(".pushsection .rodata\n.balign 16\n" #symbol ": .incbin \"" file "\"\n" #symbol                  \
            "_end:\n.popsection");                                                                           \
    extern "C" const std::byte symbol[], symbol##_end[] /* NOLINT(*-c-arrays, *-macro-parentheses) */
KILN_INCLUDE_FILE(app_reals, KILN_APP_DIRECTORY "/app_REALS.fatbin");
KILN_INCLUDE_FILE(app_integers, KILN_APP_DIRECTORY "/app_INTEGERS.fatbin");
KILN_INCLUDE_FILE(app_text, KILN_APP_SOURCE);
#endif

namespace kiln::test {
namespace {

template <class T, std::size_t... n>
bool call_native(const NativeFunction& function, const T* point, T& value,
                 std::index_sequence<n...> /*places*/) {
    if constexpr (std::integral<T>) {
        return function.pointer<bool(decltype(static_cast<void>(n), T())..., T*)>()(point[n]..., &value);
    } else {
        value = function.pointer<T(decltype(static_cast<void>(n), T())...)>()(point[n]...);
        return true;
    }
}

template <class T>
void on_host(Way way, const AnyFormula& formula, std::span<const T> points, std::span<T> values,
             std::span<std::int64_t> is_sound) {
    const Bytecode code(formula);
    const auto native = way == Way::executor ? nullptr : std::make_unique<NativeFunction>(formula);
    for (std::size_t i = 0; i < values.size(); ++i) {
        const T* const point = &points[i * padded_variables];
        is_sound[i] =
            (native ? call_native(*native, point, values[i], std::make_index_sequence<padded_variables>())
                    : code.executor<padded_variables, T>().evaluate(point, &values[i]))
                ? 1
                : 0;
    }
}

#ifdef KILN_APP_DIRECTORY
template <class T>
void on_device(Way way, const AnyFormula& formula, std::span<const T> points, std::span<T> values,
               std::span<std::int64_t> is_sound) {
    const Buffer<T> in = engine().upload(points);
    const Buffer<T> out = engine().allocate<T>(std::ssize(values));
    const Buffer<std::int64_t> flags = engine().allocate<std::int64_t>(out.size());
    if (way == Way::executor) {
        const Bytecode code(formula);
        execute(code.executor<padded_variables, T>(), in.data(), out.data(), flags.data(),
                static_cast<int>(out.size()));
    } else {
        const KernelSource source{.text = app_source(),
                                  .options = {std::integral<T> ? "-DKILN_INTEGERS" : "-DKILN_REALS"}};
        const std::vector<NamedFormula> named{{"formula", formula}};
        const std::string name = "at_points";
        const Kernel kernel = way == Way::compiled
                                  ? Kernel::compile(engine(), source, name, named)
                                  : Kernel::link(engine(), linkable_code(std::integral<T>), name, named);
        kernel.launch({out.size(), 1}, in, out, flags);
    }
    out.download(values);
    flags.download(is_sound);
}
#endif

} // namespace

#ifdef KILN_APP_DIRECTORY
std::string app_source() {
    return {reinterpret_cast<const char*>(app_text), reinterpret_cast<const char*>(app_text_end)};
}
std::span<const std::byte> linkable_code(bool integer) {
    return integer ? std::span(app_integers, app_integers_end) : std::span(app_reals, app_reals_end);
}
#endif

std::vector<std::string> padded(std::vector<std::string> variables) {
    while (variables.size() < padded_variables)
        variables.push_back(fmt::format("unused_{}", variables.size()));
    return variables;
}

template <class T>
std::vector<std::optional<T>> values_by(Way way, const AnyFormula& formula,
                                        const std::vector<std::vector<T>>& points) {
    std::vector<T> flat(points.size() * padded_variables);
    for (std::size_t i = 0; i < points.size(); ++i) std::ranges::copy(points[i], &flat[i * padded_variables]);
    std::vector<T> values(points.size());
    std::vector<std::int64_t> is_sound(points.size());
    if (!on_gpu()) on_host<T>(way, formula, flat, values, is_sound);
#ifdef KILN_APP_DIRECTORY
    if (on_gpu()) on_device<T>(way, formula, flat, values, is_sound);
#endif
    std::vector<std::optional<T>> results(values.begin(), values.end());
    for (std::size_t i = 0; i < points.size(); ++i) {
        if (is_sound[i] == 0) results[i].reset();
    }
    return results;
}

template std::vector<std::optional<double>> values_by(Way, const AnyFormula&,
                                                      const std::vector<std::vector<double>>&);
template std::vector<std::optional<std::int64_t>> values_by(Way, const AnyFormula&,
                                                            const std::vector<std::vector<std::int64_t>>&);

} // namespace kiln::test
