#pragma once

#include <map>

#include "ir/kernel.hpp"
#include "ir/print.hpp"

namespace kiln::cuda {

/// With the little that follows them, these fit the 4 KiB of parameters that every GPU takes.
constexpr ir::Slot max_parameter_slots = 500;

/// There are too many slots for a kernel parameter, so that is their address.
bool has_slots_in_memory(const ir::Plan& plan);

bool is_too_large_to_optimise(const ir::Plan& plan);

std::string_view stored_type(const ir::Access& access);
std::string parameter(const ir::Access& access);

/// Spells a plan's cell programs in CUDA, and collects the literals and the functions that they share.
class ProgramPrinter {
public:
    /// An app's code may be compiled with contraction, so there each operation forbids it for itself.
    enum class Setting : std::uint8_t { own, app };

    explicit ProgramPrinter(const ir::Plan& plan, Setting setting = Setting::own);

    using Name = std::function<std::string(std::size_t, unsigned)>;
    /// The body of a member of a struct that derives from Functions.
    std::string statements(const ir::Program& program, unsigned lanes, Name input, Name output);

    /// Functions and the literals, for the statements so far.
    [[nodiscard]] std::string definitions() const;
    /// The header and Slots, and then those.
    [[nodiscard]] std::string preamble(std::string_view header) const;

private:
    std::string constant(const ir::Node& node, const std::string& text);
    std::string outlined(const ir::Node& node, ir::Type type);

    const ir::Plan& plan_;
    Setting setting_;
    bool outlines_;
    std::map<std::string, std::string> functions_;
    std::map<ir::Bits, std::size_t> literals_;
    std::string literal_list_;
};

} // namespace kiln::cuda
