#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#define KILN_API __attribute__((visibility("default")))

namespace kiln {

/// Everything that Kiln throws, apart from std::bad_alloc. The Engine still works afterwards.
class KILN_API Error : public std::runtime_error {
public:
    enum class Kind : std::uint8_t {
        formula,     ///< The text is wrong. The message has the line, a caret and the cause.
        argument,    ///< A name, array, grid or option does not fit the call.
        arithmetic,  ///< An integer formula overflowed or divided by zero, or a sum overflowed.
        diverged,    ///< A lattice's flow has blown up. The message has the step, the place and the likely
                     ///< cause.
        unavailable, ///< This machine lacks a GPU, a driver or a compiler that the call needs.
        memory,      ///< An allocation failed.
        internal,    ///< A compiler or the driver failed. The message has its log.
        interrupted, ///< EngineOptions::interrupt was set.
    };

    Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

    [[nodiscard]] Kind kind() const noexcept { return kind_; }

private:
    Kind kind_;
};

} // namespace kiln
