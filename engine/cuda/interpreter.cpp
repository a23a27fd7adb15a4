#include "cuda/interpreter.hpp"

#include <algorithm>

#include "interpret.cuh"
#include "ir/encode.hpp"

namespace kiln::cuda {
namespace {

using ir::Access;

bool is_port(const Access& access) { return access.kind != Access::Kind::parameter; }

bool can_be_port(const Access& access) {
    return access.kind == Access::Kind::index || (access.kind == Access::Kind::array && !access.is_tiled() &&
                                                  access.width != Access::Width::scaled_half);
}

Port port_for(const Access& access, std::span<const ir::Bits> slots) {
    Port port{slots[access.slot], {}, Port::index};
    for (int axis = 0; axis < ir::max_axes; ++axis) {
        if (ir::has_axis(access.axes, axis))
            port.strides[axis] = access.in_memory() ? ir::from_bits<Int>(slots[access.stride_slot(axis)]) : 1;
    }
    if (access.in_memory())
        port.kind = std::array{access.type == ir::Type::f32 ? Port::f32 : Port::f64_or_i64, Port::i32,
                               Port::u8}[static_cast<std::size_t>(access.width)];
    return port;
}

} // namespace

class Interpreter::Module final : public runtime::Module {
public:
    Module(const Interpreter& owner, ir::Kernel kernel, ir::Encoding encoding)
        : owner_(owner), kernel_(std::move(kernel)), encoding_(std::move(encoding)) {}

    [[nodiscard]] Unsigned launch(const runtime::Launch& launch) const override {
        const Driver& driver = owner_.driver_;
        const Driver::Scope scope(driver);
        const auto code = encoding_.with([&](std::size_t n) { return launch.slots[kernel_.inputs[n].slot]; });
        const runtime::Scratch copy(owner_.backend_, std::span(code).size_bytes(), launch.stream);
        driver.send(copy.data(), std::as_bytes(std::span(code)), launch.stream);

        InterpretWork work{};
        work.code = reinterpret_cast<const bytecode::Instruction*>(copy.data());
        for (int axis = 0; axis < ir::max_axes; ++axis)
            work.extents[axis] = static_cast<unsigned>(launch.extent(axis));
        work.points = static_cast<unsigned>(launch.points(kernel_.traversal.axes));
        for (const Access& access : kernel_.inputs) {
            if (is_port(access)) work.ports[work.inputs++] = port_for(access, launch.slots);
        }
        for (const Access& access : kernel_.outputs)
            work.ports[work.inputs + work.outputs++] = port_for(access, launch.slots);
        const auto blocks =
            static_cast<unsigned>(std::max<Int>(divide_up(work.points, InterpretWork::threads), 1));
        owner_.kernels_.launch("interpret", {blocks, InterpretWork::threads, 0}, launch.stream, work);
        return no_failure;
    }

private:
    const Interpreter& owner_;
    ir::Kernel kernel_;
    ir::Encoding encoding_;
};

std::unique_ptr<runtime::Module> Interpreter::module_for(const ir::Plan& plan, bool has_same_library) const {
    const ir::Kernel& kernel = plan.main();
    const auto may_differ = [&](const ir::Node& node) {
        const bool is_float = node.type == ir::Type::f32 && !node.used().empty() && node.op != ir::Op::to_f32;
        return is_float || (info(node.op).max_ulps != 0 && !has_same_library);
    };
    std::vector<int> places;
    int ports = 0;
    for (const Access& access : kernel.inputs) {
        if (is_port(access) && !can_be_port(access)) return nullptr;
        places.push_back(is_port(access) ? ports++ : -1);
    }
    if (ports > InterpretWork::max_inputs || std::ssize(kernel.outputs) > InterpretWork::max_outputs ||
        !std::ranges::all_of(kernel.outputs, can_be_port) ||
        std::ranges::any_of(kernel.cell.nodes, may_differ) ||
        std::ssize(kernel.cell.nodes) >= bytecode::max_frame_slots / 4)
        return nullptr;
    ir::Encoding encoding = encode(kernel.cell, places);
    return encoding.slots > InterpretWork::max_slots
               ? nullptr
               : std::make_unique<Module>(*this, kernel, std::move(encoding));
}

void Interpreter::warm_up() const {
    const std::array<ir::Bits, ir::max_axes> no_points{};
    static_cast<void>(
        Module(*this, {}, {.code = {{}}, .patches = {}}).launch({no_points, {}, backend_.own_stream()}));
    backend_.synchronize(backend_.own_stream());
}

} // namespace kiln::cuda
