#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include <kiln/error.hpp>
#include <kiln/values.hpp>

namespace kiln {

constexpr std::size_t max_formula_bytes = std::size_t{1} << 20;

/// Whether `name` is spelled as a name, and is not one of the language's reserved words.
KILN_API bool is_variable_name(std::string_view name, bool integer = false);

/// Their names, in alphabetical order.
KILN_API std::vector<std::string> builtin_functions(bool integer = false);

/// What a formula mentions and does not define, in the order of first use.
struct FreeNames {
    std::vector<std::string> values;    ///< With `pi`.
    std::vector<std::string> functions; ///< With the built-in ones.
};

/// Checks only the grammar.
KILN_API FreeNames free_names(std::string_view text, bool integer = false);

/// The value that a real or an integer formula sees at one of an axis's points.
KILN_API Number coordinate(const Axis& axis, std::int64_t index, bool integer = false);

struct Constant {
    std::string name;
    Number value;
};

/// A function of the app, from one to four doubles to a double. Each call in a formula's text is made where
/// it is needed, and is never folded or merged.
struct AppFunction {
    template <std::same_as<double>... Parameters>
    static AppFunction of(std::string name, double (*on_host)(Parameters...),
                          std::type_identity_t<double (*)(Parameters...)> on_device = nullptr) {
        return {std::move(name), sizeof...(Parameters), reinterpret_cast<void*>(on_host),
                reinterpret_cast<void*>(on_device)};
    }

    std::string name;
    int arity;
    void* on_host;
    void* on_device; ///< Its address on the GPU, as cudaMemcpyFromSymbol gives that of a __device__ pointer.
};

struct FormulaOptions {
    /// Constants to compile into the code. This changes no bit of a result, and they can no longer be set.
    std::vector<std::string> frozen = {};
    /// Computes in float. Otherwise float arrays are read and written as float, but computed in double.
    bool float_arithmetic = false;
    /// Lets kernels fuse a*b + c and multiply by reciprocals, which changes rounding.
    bool fast_math = false;
    /// A formula that calls one of these runs only at single points, and in executors.
    std::vector<AppFunction> functions = {};
};

enum class Reduction : std::uint8_t { sum, min, max, mean };

struct Reduced {
    /// Exact for the sum, min or max of an integer formula. Any NaN among the points makes it NaN.
    Number value;
    std::int64_t non_finite = 0;        ///< How many points gave a NaN or an infinity.
    std::int64_t first_non_finite = -1; ///< The index of the first, with a grid's first axis fastest.
};

enum class Listing : std::uint8_t {
    ir,       ///< The stages that Kiln would launch.
    cpp,      ///< One point, with today's constants, as `void formula(const T* variables, T* outputs)`.
    cuda,     ///< The source that NVRTC receives.
    ptx,      ///< Needs NVRTC, but no GPU.
    llvm,     ///< For this CPU.
    assembly, ///< For this CPU.
};

namespace detail {
class Definition;
class KernelState;
} // namespace detail

/// A parsed formula and the values of its constants. Engine::formula makes one.
///
/// Copies share compiled kernels but have their own constants, and may outlive the Engine. Any number of
/// threads may call the const functions at once. All functions report a mistake by throwing Error.
class KILN_API AnyFormula {
public:
    AnyFormula(std::shared_ptr<const detail::Definition> definition, const std::vector<Constant>& constants);

    [[nodiscard]] const std::vector<std::string>& variables() const;
    [[nodiscard]] std::size_t output_count() const;
    /// Whether any output depends on this variable or constant.
    [[nodiscard]] bool uses(std::string_view name) const;

    /// Changes a constant for later calls. Nothing is compiled again.
    void set(std::string_view constant, Number value);

    /// Fills one array for each output. `inputs` has an entry for each variable, in order, and every array
    /// has one element for each point. An output may be an input array itself, but not overlap one otherwise.
    ///
    /// On a GPU the call returns once the work is queued in `stream`. It waits instead if an array is in
    /// host memory, which it then copies, or if the formula is an integer one that could fail. After such
    /// a failure the outputs hold nothing of use.
    void evaluate(List<Input> inputs, List<Array> outputs, Stream stream = {}) const;

    /// Reduces each output over the points, in a fixed order and without storing them. It waits for the
    /// result.
    [[nodiscard]] std::vector<Reduced> reduce_each(Reduction reduction, List<Input> inputs,
                                                   Stream stream = {}) const;
    /// The same, for a formula with one output.
    [[nodiscard]] Reduced reduce(Reduction reduction, List<Input> inputs, Stream stream = {}) const;

    /// The same two on arrays of these extents, which are in the engine's memory. Inputs may also hold
    /// std::int32_t or std::uint8_t.
    void evaluate_strided(List<std::int64_t> extents, List<StridedInput> inputs, List<Strided> outputs,
                          Stream stream = {}) const;
    [[nodiscard]] std::vector<Number> reduce_strided(Reduction reduction, List<std::int64_t> extents,
                                                     List<StridedInput> inputs, Stream stream = {}) const;

    /// Compiles or loads now what a call with inputs and outputs of these kinds needs. No array is touched.
    void prepare(List<Input> inputs, List<Array> outputs) const;
    void prepare(Reduction reduction, List<Input> inputs) const;

    /// The code for such a call, whichever back end the engine has.
    [[nodiscard]] std::string emit(Listing listing, List<Input> inputs, List<Array> outputs) const;
    [[nodiscard]] std::string emit(Listing listing, Reduction reduction, List<Input> inputs) const;

    /// One point, on the calling thread and with no compiler.
    void at(List<Number> point, std::span<Number> outputs) const;

    /// Why an output is NaN or infinite at a point: the subexpression where that arises, with its place and
    /// its operands' values. Empty if the output is finite.
    [[nodiscard]] std::string explain(List<Number> point, std::size_t output = 0) const;

    /// How many points `inputs` describe.
    [[nodiscard]] std::int64_t point_count(List<Input> inputs) const;

private:
    friend class Bytecode;
    friend class FieldFormula;
    friend class NativeFunction;
    friend class detail::KernelState;

    std::shared_ptr<const detail::Definition> definition_;
    std::vector<std::uint64_t> constants_;
};

/// A formula whose values are Ts.
template <class T> class BasicFormula : public AnyFormula {
public:
    using AnyFormula::AnyFormula;
    using AnyFormula::evaluate;

    /// The value of a formula with one output at one point.
    template <std::convertible_to<Number>... Values> T operator()(Values... values) const {
        std::array<Number, 1> result;
        at({Number(values)...}, result);
        if constexpr (std::integral<T>) {
            return result[0].integer();
        } else {
            return result[0].real();
        }
    }

    /// The values in host memory: those of the first output, then those of the next.
    [[nodiscard]] std::vector<T> evaluate(List<Input> inputs) const {
        const std::int64_t points = point_count(inputs);
        std::vector<T> values(static_cast<std::size_t>(points) * output_count());
        std::vector<Array> outputs;
        outputs.reserve(output_count());
        for (std::size_t i = 0; i < output_count(); ++i) {
            outputs.emplace_back(values.data() + i * static_cast<std::size_t>(points), points);
        }
        evaluate(inputs, outputs);
        return values;
    }
};

using Formula = BasicFormula<double>;
using IntegerFormula = BasicFormula<std::int64_t>;

/// A kind of call, as AnyFormula::prepare takes it.
struct Preparation {
    AnyFormula formula;
    std::vector<Input> inputs;
    std::variant<std::vector<Array>, Reduction> outputs;
};

/// Prepares them all, on OpenMP's threads. It throws the Error of the first that fails, once all are done.
KILN_API void prepare(List<Preparation> calls);

} // namespace kiln
