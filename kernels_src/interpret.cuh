// Runs bytecode over a box, for work that is not worth a compile.
#ifndef KILN_INTERPRET_CUH
#define KILN_INTERPRET_CUH

#include "machine.cuh"

namespace kiln {

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is no device type.

/// An input or an output. An index is its `start` plus its offset.
struct Port {
    enum Kind : int { index, f32, f64_or_i64, i32, u8 }; // NOLINT(performance-enum-size): loaded as a word.

    Unsigned start;
    Int strides[4];
    Kind kind;
};

struct InterpretWork {
    static constexpr int max_slots = 64; ///< With more, the frame would outgrow the stack that a context has.
    static constexpr int max_inputs = 32;
    static constexpr int max_outputs = 16;
    static constexpr unsigned threads = 256;

    const bytecode::Instruction* code;
    unsigned extents[4];
    unsigned points;
    int inputs;
    int outputs;
    Port ports[max_inputs + max_outputs]; ///< The inputs, and then the outputs.
};

#ifdef __CUDACC__

__device__ inline void interpret_point(const InterpretWork& work, unsigned point) {
    Int along[4];
    for (int axis = 0; axis < 4; point /= work.extents[axis++]) along[axis] = point % work.extents[axis];
    const auto offset = [&](const Port& port) {
        return along[0] * port.strides[0] + along[1] * port.strides[1] + along[2] * port.strides[2] +
               along[3] * port.strides[3];
    };

    double frame[InterpretWork::max_slots];
    for (int n = 0; n < work.inputs; ++n) {
        const Port& port = work.ports[n];
        const Int at = offset(port);
        double& value = frame[bytecode::first_input + n];
        switch (port.kind) {
        case Port::index: value = bytecode::word(port.start + at); break;
        case Port::f32: value = reinterpret_cast<const float*>(port.start)[at]; break;
        case Port::f64_or_i64: value = reinterpret_cast<const double*>(port.start)[at]; break;
        case Port::i32: value = bytecode::word(reinterpret_cast<const int*>(port.start)[at]); break;
        case Port::u8: value = bytecode::word(reinterpret_cast<const unsigned char*>(port.start)[at]); break;
        }
    }
    double results[InterpretWork::max_outputs];
    results[work.outputs - 1] = bytecode::run(work.code, frame, results);
    for (int n = 0; n < work.outputs; ++n) {
        const Port& port = work.ports[work.inputs + n];
        if (port.kind == Port::f32) {
            reinterpret_cast<float*>(port.start)[offset(port)] = float(results[n]);
        } else {
            reinterpret_cast<double*>(port.start)[offset(port)] = results[n];
        }
    }
}

#endif
// NOLINTEND(modernize-avoid-c-arrays)

} // namespace kiln

#endif
