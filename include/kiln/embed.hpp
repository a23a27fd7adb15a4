// Formulas inside the app's own code. docs/embedding.md is the manual.
//
// A real formula with one output is the function `double f(double...)` of its variables. Any other is
// `bool f(T..., T* outputs)`, with double or std::int64_t for T, and is false after an integer overflow or a
// division by zero.
#pragma once

#include <map>

#include <kiln/detail/argument.cuh>
#include <kiln/engine.hpp>
#include <kiln/executor.hpp>

namespace kiln {

namespace detail {
struct BytecodeState;
struct NativeState;
class KernelState;
} // namespace detail

/// A formula with the present values of its constants, encoded for executors. Copies share the code.
class KILN_API Bytecode {
public:
    /// For the host and, if the formula's engine has one, for its GPU. It waits only for its own copy.
    explicit Bytecode(const AnyFormula& formula);

    /// Throws an Error unless the formula has N variables and computes in T.
    template <int N, class T = double, int slots = 64> [[nodiscard]] Executor<N, T, slots> executor() const& {
        const Code code = checked(N, std::is_integral_v<T>, slots);
        return {code.on_host, code.on_device, code.outputs};
    }
    template <int N, class T = double, int slots = 64> void executor() const&& = delete;

    [[nodiscard]] std::size_t bytes() const;
    [[nodiscard]] int slots() const; ///< The least that an executor needs.

private:
    struct Code {
        const bytecode::Instruction* on_host;
        const bytecode::Instruction* on_device;
        int outputs;
    };
    [[nodiscard]] Code checked(int variables, bool is_integer, int slots) const;

    std::shared_ptr<const detail::BytecodeState> state_;
};

/// A formula as machine code for this CPU, whichever back end its engine has. Copies share the code and the
/// constants.
class KILN_API NativeFunction {
public:
    /// Compiles it, or fetches it from the cache.
    explicit NativeFunction(const AnyFormula& formula);

    /// For a type such as double(double, double). It throws an Error unless that is the formula's. Any thread
    /// may call the pointer while this object lives.
    template <class Function> [[nodiscard]] Function* pointer() const& {
        return typed(static_cast<Function*>(nullptr));
    }
    template <class Function> void pointer() const&& = delete;
    [[nodiscard]] void* address() const; ///< The same, unchecked.

    /// Changes a constant, and compiles nothing. No thread may be calling the pointer.
    void set(std::string_view constant, Number value);

private:
    template <class Result, class... Parameters> auto* typed(Result (*)(Parameters...)) const {
        check(detail::argument_type<Result>, {detail::argument_type<Parameters>...});
        return reinterpret_cast<Result (*)(Parameters...)>(address());
    }

    void check(detail::ArgumentType result, List<detail::ArgumentType> parameters) const;

    std::shared_ptr<detail::NativeState> state_;
};

/// The `__device__` function by this name is the formula.
struct NamedFormula {
    std::string name;
    AnyFormula formula;
};

struct KernelSource {
    std::string text;
    std::string name = "app.cu"; ///< For the compiler's messages.
    /// Name and text. The cache must see all the code, so it may include only these and the toolkit's.
    std::map<std::string, std::string> headers = {};
    std::vector<std::string> options = {}; ///< For NVRTC, such as "-DN=3".
};

struct LaunchConfig {
    struct Size {
        Size(std::int64_t along_x = 1, std::int64_t along_y = 1, std::int64_t along_z = 1)
            : x(along_x), y(along_y), z(along_z) {}
        std::int64_t x;
        std::int64_t y;
        std::int64_t z;
    };

    Size blocks; ///< With none, nothing is launched.
    Size threads;
    std::size_t shared_bytes = 0;
    Stream stream = {};
};

/// One of the app's CUDA kernels with formulas inlined, from the cache if it is there. Copies share the code
/// and the constants, and any number of threads may use them.
class KILN_API Kernel {
public:
    /// NVRTC compiles the source, in which the formulas are declared already. `kernel` is a name such as
    /// "push" or "app::push<float>".
    static Kernel compile(const Engine& engine, const KernelSource& source, const std::string& kernel,
                          List<NamedFormula> formulas);

    /// nvJitLink links the formulas into the app's fatbin, object or LTO IR, which declares them with C++
    /// linkage. `kernel` is a symbol, so declare that one extern "C".
    static Kernel link(const Engine& engine, std::span<const std::byte> code, const std::string& kernel,
                       List<NamedFormula> formulas);

    /// Queues the kernel. It throws an Error if an argument differs from its parameter, or points to memory
    /// that the GPU cannot reach. Of a linked kernel's parameters, only the sizes are known. A Buffer stands
    /// for its data().
    template <class... Arguments>
    void launch(const LaunchConfig& config, const Arguments&... arguments) const {
        start(config, passed(arguments)...);
    }

    /// Changes a constant, in each formula that has it, for the work that follows in `stream`. Nothing is
    /// compiled, and captured launches see the new value too.
    void set(std::string_view constant, Number value, Stream stream = {});

private:
    explicit Kernel(std::shared_ptr<detail::KernelState> state) : state_(std::move(state)) {}

    template <class T> static T* passed(const Buffer<T>& buffer) { return buffer.data(); }
    template <class T> static T passed(const T& value) {
        static_assert(std::is_trivially_copyable_v<T>, "a kernel's arguments are copied as bytes");
        return value;
    }
    template <class... Arguments> void start(const LaunchConfig& config, Arguments... arguments) const {
        start_checked(config, {detail::argument_type<Arguments>...}, {static_cast<void*>(&arguments)...});
    }
    void start_checked(const LaunchConfig& config, List<detail::ArgumentType> types,
                       List<void*> addresses) const;

    std::shared_ptr<detail::KernelState> state_;
};

} // namespace kiln
