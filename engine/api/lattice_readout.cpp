#include "api/lattice_readout.hpp"

#include <cmath>

#include "runtime/refuse.hpp"

namespace kiln::detail {
namespace {

using Span = LatticeState::Span;

/// Calls `visit(part, values, stride)` for each part of the cells, with the kernel's packed arrays in the
/// engine's memory.
template <class Visit>
void with_scratch(const LatticeState& lattice, LatticeState::Bound& bound, const Span& cells, Stream stream,
                  const Visit& visit) {
    const std::vector<ir::Slot>& packed = bound.variant->blueprint.packed;
    const Int length = std::min(cells.count, readout_bytes / Int{sizeof(double)} / std::ssize(packed));
    const runtime::Scratch scratch(lattice.backend(), length * packed.size() * sizeof(double), stream);
    auto* const values = reinterpret_cast<double*>(scratch.data());
    for (std::size_t n = 0; n < packed.size(); ++n) bound.slots[packed[n]] = ir::to_bits(values + n * length);
    for (Int done = 0; done < cells.count; done += length)
        visit(Span{cells.first + done, std::min(length, cells.count - done), cells.list}, values, length);
}

/// Calls `take(part, output, values)` for each part of the cells and each output.
template <class Take>
void in_parts(const LatticeState& lattice, LatticeState::Bound& bound, const Span& cells, Int time,
              Stream stream, const Take& take) {
    with_scratch(lattice, bound, cells, stream, [&](const Span& part, const double* values, Int stride) {
        lattice.launch(bound, part, time, stream);
        for (std::size_t n = 0; n < bound.variant->blueprint.packed.size(); ++n)
            take(part, n, ConstArray(values + n * stride, part.count, 1, lattice.backend().memory()));
    });
}

double combine(Reduction reduction, double a, double b) {
    if (reduction == Reduction::sum || std::isnan(a) || std::isnan(b)) return a + b;
    return reduction == Reduction::min ? std::min(a, b) : std::max(a, b);
}

} // namespace

double neutral_for(Reduction reduction) {
    const double largest = std::numeric_limits<double>::max();
    return reduction == Reduction::min ? largest : (reduction == Reduction::max ? -largest : 0);
}

std::vector<double> read_packed(const LatticeState& lattice, LatticeState::Bound& bound, const Span& cells,
                                Int time, Stream stream) {
    const std::vector<ir::Slot>& packed = bound.variant->blueprint.packed;
    std::vector<double> results(packed.size() * cells.count);
    if (lattice.backend().memory() == Memory::host) {
        for (std::size_t n = 0; n < packed.size(); ++n)
            bound.slots[packed[n]] = ir::to_bits(results.data() + n * cells.count);
        lattice.launch(bound, cells, time, stream);
        return results;
    }
    in_parts(lattice, bound, cells, time, stream,
             [&](const Span& part, std::size_t n, const ConstArray& values) {
                 const bool is_whole = part.count == cells.count; // One copy then takes all outputs.
                 if (is_whole && n > 0) return;
                 lattice.backend().copy(&results[n * cells.count + part.first - cells.first], values.data,
                                        (is_whole ? results.size() : part.count) * sizeof(double), stream);
             });
    return results;
}

void write_packed(const LatticeState& lattice, LatticeState::Bound& bound, const Span& cells,
                  std::span<const double> values) {
    with_scratch(lattice, bound, cells, {}, [&](const Span& part, double* scratch, Int stride) {
        for (std::size_t n = 0; n < bound.variant->blueprint.packed.size(); ++n)
            lattice.backend().copy(scratch + n * stride, &values[n * cells.count + part.first - cells.first],
                                   part.count * sizeof(double), {});
        lattice.launch(bound, part, {});
    });
    lattice.backend().synchronize({});
}

std::vector<Reduced> reduce_packed(const LatticeState& lattice, LatticeState::Bound& bound, const Span& cells,
                                   Reduction reduction, Int time, Stream stream) {
    const Reduction fold = reduction == Reduction::mean ? Reduction::sum : reduction;
    std::vector<Reduced> totals(bound.variant->blueprint.packed.size(), {neutral_for(fold)});
    totals.back().value = 0.0;
    in_parts(
        lattice, bound, cells, time, stream, [&](const Span& part, std::size_t n, const ConstArray& values) {
            const Reduction own = n + 1 == totals.size() ? Reduction::sum : fold;
            const Reduced result = lattice.identity.reduce(own, {values}, stream);
            Reduced& total = totals[n];
            total.value = combine(own, total.value.real(), result.value.real());
            if (total.non_finite == 0 && result.non_finite > 0) {
                std::int64_t& site = total.first_non_finite = part.first + result.first_non_finite;
                if (cells.list != nullptr)
                    lattice.backend().copy(&site, cells.list->sites.data<Int>() + site, sizeof site, stream);
            }
            total.non_finite += result.non_finite;
        });
    const double fluid = totals.back().value.real();
    if (fluid == 0 && reduction != Reduction::sum) refuse("there is no fluid cell to reduce over");
    for (Reduced& total : std::span(totals).first(reduction == Reduction::mean ? totals.size() - 1 : 0))
        total.value = total.value.real() / fluid;
    return totals;
}

} // namespace kiln::detail
