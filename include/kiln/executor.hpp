// A formula inside the app's own loops and kernels, with no compiler at run time. This header stands alone,
// needs C++17 and no library, and nvcc may compile it.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kiln/detail/machine.cuh>

namespace kiln {

/// Runs a formula of N variables, on any thread of the host or of a GPU. Bytecode::executor makes one.
///
/// It is trivially copyable, and valid while that Bytecode lives. `slots` values may be alive at once, which
/// takes as many words of the stack. An executor with no code for where it runs gives NaN, or fails.
template <int N, class T = double, int slots = 64> class Executor {
    static_assert(std::is_same_v<T, double> || std::is_same_v<T, std::int64_t>,
                  "T is double or std::int64_t");
    static_assert(N >= 0 && N < slots, "there must be more slots than variables");

public:
    Executor() = default;
    Executor(const bytecode::Instruction* on_host, const bytecode::Instruction* on_device, int outputs)
        : on_host_(on_host), on_device_(on_device), outputs_(outputs) {}

    /// The value of a real formula with one output.
    template <class... Values> KILN_FUNCTION double operator()(Values... values) const {
        static_assert(sizeof...(Values) == N, "give a value for each variable");
        static_assert(std::is_same_v<T, double>, "an integer formula can fail, so call evaluate");
        if (code() == nullptr || outputs_ != 1) return not_a_number();
        double frame[slots]; // NOLINT(modernize-avoid-c-arrays): std::array is no device type.
        [[maybe_unused]] int slot = bytecode::first_input;
        ((frame[slot++] = static_cast<double>(values)), ...);
        return bytecode::run(code(), frame, frame);
    }

    /// From N values to all the outputs. It is false after an integer overflow or a division by zero.
    [[nodiscard]] KILN_FUNCTION bool evaluate(const T* variables, T* outputs) const {
        if (code() == nullptr) return false;
        double frame[slots]; // NOLINT(modernize-avoid-c-arrays)
        for (int n = 0; n < N; ++n) frame[bytecode::first_input + n] = reinterpret<double>(variables[n]);
        const T last = reinterpret<T>(bytecode::run(code(), frame, outputs));
        if constexpr (std::is_same_v<T, double>) outputs[outputs_ - 1] = last;
        return std::is_same_v<T, double> || last == 0;
    }

    /// Whether it has code for where this is called.
    KILN_FUNCTION explicit operator bool() const { return code() != nullptr; }

private:
    [[nodiscard]] KILN_FUNCTION const bytecode::Instruction* code() const {
#ifdef __CUDA_ARCH__
        return on_device_;
#else
        return on_host_;
#endif
    }

    const bytecode::Instruction* on_host_ = nullptr;
    const bytecode::Instruction* on_device_ = nullptr;
    int outputs_ = 0;
};

} // namespace kiln
