#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cells.cuh"
#include "cuda/program_printer.hpp"
#include "cuda/source.hpp"
#include "cuda/tiles.hpp"

namespace kiln::cuda {
namespace {

using ir::Access;

std::string element(const Access& access, const ir::Links& links) {
    const SiteMap& map = access.tiles;
    const std::string function =
        fmt::format("element<{}, {}, {}, {}>", stored_type(access), map.step, map.tile, map.jump);
    if (access.kind != Access::Kind::link)
        return fmt::format("{}(slots[{}], at.{})", function, access.slot,
                           access.kind == Access::Kind::own ? "site" : "position");
    return fmt::format("{0}(at.is_blocked({1}) ? slots[{2}] : slots[{3} + at.turned({1})], "
                       "at.is_blocked({1}) ? at.site : at.neighbour({1}))",
                       function, access.column, access.slot + links.opposite[access.column], access.slot);
}

/// The expression of an input that the cell program fetches itself, or nothing.
std::string at_hand(const Access& access) {
    switch (access.kind) {
    case Access::Kind::parameter: return parameter(access);
    case Access::Kind::index: return fmt::format("Int(at.along[{}])", ir::fastest_axis(access.axes));
    case Access::Kind::passing: return fmt::format("in.f[{}]", access.column);
    case Access::Kind::own:
        return access.is_at_rules
                   ? fmt::format(
                         "Int(at.flag != 0 ? global_array<const unsigned char>(at.arrays[{}])[at.site] : 0)",
                         access.slot)
                   : "";
    case Access::Kind::barrier: return fmt::format("Int(at.barrier({}))", access.column);
    default: return "";
    }
}

/// Few threads keep memory busy, since each has many loads under way. Spilled registers cost far more.
int resident_blocks(const ir::Kernel& kernel) {
    constexpr int registers_a_core = 65536;
    Int words = 0;
    for (const Access& access : kernel.inputs)
        words += at_hand(access).empty() ? divide_up(access.element_size(), 4) : 0;
    return static_cast<int>(std::max<Int>(1, registers_a_core / cell_threads / (3 * words + 32)));
}

constexpr std::string_view pattern = R"(
struct Cell : Functions {{
    using Site = {site};
    using At = Visitor<Cell>;
    static constexpr int links = {links};
    static constexpr bool has_flags = {has_flags};
    static constexpr bool solids_have_rules = {solids_have_rules};
    static constexpr Visit visits = Visit::{visits};
    static constexpr bool may_block_all = {may_block_all};
    static constexpr bool has_bulk = {has_bulk};
    static constexpr bool can_fail = {can_fail};
    static __device__ constexpr Offset offset(int link) {{
        constexpr Offset all[] = {{{offsets}}};
        return all[link];
    }}
    static __device__ constexpr int mirrored(int link, unsigned axes) {{
        constexpr Unsigned all[] = {{{mirrored}}};
        return int(all[link] >> 8 * axes & 255);
    }}
    static __device__ constexpr unsigned face(int n) {{
        constexpr unsigned all[] = {{{faces}}};
        return all[n];
    }}
{pass}    struct Inputs {{{inputs} }};
    struct Outputs {{{outputs} }};
    static __device__ __forceinline__ void load(const Unsigned* slots, const At& at, Inputs& in) {{
{loads}    }}
    static __device__ __forceinline__ void bulk(const Unsigned* slots, const At& at, const Inputs& in, Outputs& out) {{
{bulk}    }}
    static __device__ __forceinline__ void general(const Unsigned* slots, const At& at, const Inputs& in, Outputs& out) {{
{general}    }}
    static __device__ __forceinline__ void store(const Unsigned* slots, const At& at, const Outputs& out) {{
{stores}    }}
}};
)";

constexpr std::string_view single_step = R"(
extern "C" __global__ void __launch_bounds__(cell_threads, {})
{}(const __grid_constant__ Slots slots) {{
    visit_cells<Cell>(slots.values);
}}
)";

constexpr std::string_view pass_members = R"(    using Real = {};
    using Stored = {};
    static constexpr int depth = {}, width = {}, height = {}, source = {};
    static constexpr bool fetches_early = {};
    static __device__ constexpr int opposite(int link) {{
        constexpr int all[] = {{{}}};
        return all[link];
    }}
)";

constexpr std::string_view several_steps = R"(
struct Steps {{ Unsigned values[{}]; }};

extern "C" __global__ void __launch_bounds__({}, 1)
{}(const __grid_constant__ Steps steps, {}) {{
    {};
}}
)";

std::string entry_for(const ir::Plan& plan) {
    const ir::Pass& pass = plan.main().traversal.links.pass;
    const Int slots = pass_slot_count(plan, pass.depth);
    if (pass.has_tiles())
        return fmt::format(several_steps, slots, pass.threads(), main_entry,
                           "const __grid_constant__ Wave wave",
                           fmt::format("March<Cell>(steps.values, wave).run({})", parameter_count(plan)));
    const int blocks = resident_blocks(plan.main());
    if (pass.kind == ir::Pass::Kind::ordered) return fmt::format(single_step, blocks, main_entry);
    return fmt::format(several_steps, slots, std::min(blocks, 4) * cell_threads, main_entry, "int count",
                       fmt::format("step_resident<Cell>(steps.values, {}, count)", parameter_count(plan)));
}

std::string pass_members_of(const ir::Plan& plan) {
    const ir::Links& links = plan.main().traversal.links;
    if (!links.pass.has_tiles()) return "";
    const Access& passing = passing_of(plan);
    return fmt::format(pass_members, c_type(passing.type), stored_type(passing), links.pass.depth,
                       links.pass.width, links.pass.height, passing.slot,
                       links.pass.depth == 3 && is_light(plan), fmt::join(links.opposite, ", "));
}

} // namespace

std::string print_cell_source(const ir::Plan& plan) {
    const ir::Kernel& kernel = plan.main();
    const ir::Links& links = kernel.traversal.links;
    const std::string populations = links.pass.has_tiles() ? " Real f[links];" : "";
    std::string inputs = populations;
    std::string loads;
    for (std::size_t n = 0; n < kernel.inputs.size(); ++n) {
        const Access& access = kernel.inputs[n];
        if (!at_hand(access).empty()) continue;
        inputs += fmt::format(" {} i{};", c_type(access.type), n);
        loads += fmt::format("        in.i{} = fetch({});\n", n, element(access, links));
    }
    std::string outputs = populations + (kernel.can_fail() ? " Int failure;" : "");
    std::string stores;
    for (std::size_t n = 0; n < kernel.value_count(); ++n) {
        if (kernel.outputs[n].kind == Access::Kind::passing) continue;
        outputs += fmt::format(" {} o{};", c_type(kernel.outputs[n].type), n);
        stores += fmt::format("        {} = out.o{};\n", element(kernel.outputs[n], links), n);
    }
    std::vector<std::string> offsets;
    offsets.reserve(links.offsets.size());
    for (const Offset& by : links.offsets) offsets.push_back(fmt::format("{{{}, {}, {}}}", by.x, by.y, by.z));

    // A byte for each image: NVRTC would keep a table of two axes in memory.
    std::vector<std::string> mirrored;
    for (const auto& images : links.mirrored) {
        Unsigned word = 0;
        for (std::size_t axes = 0; axes < images.size(); ++axes)
            word |= static_cast<Unsigned>(images[axes] & 255) << 8 * axes;
        mirrored.push_back(fmt::format("{:#x}ULL", word));
    }

    ProgramPrinter printer(plan);
    const auto compute = [&](const ir::Kernel& stage) {
        return printer.statements(
            stage.cell, 1,
            [&](std::size_t n, unsigned) {
                const std::string text = at_hand(stage.inputs[n]);
                return text.empty() ? fmt::format("in.i{}", n) : text;
            },
            [&](std::size_t n, unsigned) {
                if (stage.outputs[n].kind == Access::Kind::passing)
                    return fmt::format("out.f[{}]", stage.outputs[n].column);
                return n < stage.value_count() ? fmt::format("out.o{}", n) : "out.failure";
            });
    };
    const bool has_bulk = plan.stages.size() > 1;
    const std::string bulk = has_bulk ? compute(plan.stages.front()) : "";
    const std::string general = compute(kernel);

    constexpr std::array headers{"cells.cuh", "march.cuh", "resident.cuh"};
    using namespace fmt::literals;
    return printer.preamble(headers[static_cast<std::size_t>(links.pass.kind)]) +
           fmt::format(pattern, "site"_a = links.is_wide ? "Unsigned" : "unsigned",
                       "links"_a = links.offsets.size(), "has_flags"_a = links.has_flags,
                       "solids_have_rules"_a = links.solids_have_rules || links.sees_plain_barriers,
                       "visits"_a = ir::name_of(links.visits), "may_block_all"_a = links.may_block_all,
                       "has_bulk"_a = has_bulk, "can_fail"_a = kernel.can_fail(),
                       "offsets"_a = fmt::join(offsets, ", "), "mirrored"_a = fmt::join(mirrored, ", "),
                       "faces"_a = fmt::join(links.faces, ", "), "inputs"_a = inputs, "outputs"_a = outputs,
                       "loads"_a = loads, "bulk"_a = bulk, "general"_a = general, "stores"_a = stores,
                       "pass"_a = pass_members_of(plan)) +
           entry_for(plan);
}

} // namespace kiln::cuda
