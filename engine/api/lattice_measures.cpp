// What a LatticeState tells beyond single cells: loads, gradients and the whole state.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "api/lattice_readout.hpp"
#include "lattice/rules.hpp"
#include "runtime/refuse.hpp"
#include "runtime/suggest.hpp"

namespace kiln::detail {
namespace {

using lattice::Model;

// So few values are sooner copied and added here than reduced one by one on a GPU.
constexpr Int most_copied_cells = 1 << 13;

// Beside a solid or a face, whose value is NaN, the difference is one-sided.
constexpr std::string_view difference = "if(isnan(before), if(isnan(after), 0, after - here), "
                                        "if(isnan(after), here - before, (after - before)/2))";

} // namespace

Load LatticeState::load(std::string_view name, std::array<double, 3> centre, Stream stream) {
    require_whole_step();
    const auto wall = std::ranges::find(model.walls, name, &Model::Wall::name);
    if (wall == model.walls.end() || name.empty()) {
        std::vector<std::string_view> known(model.walls.size());
        std::ranges::transform(model.walls, known.begin(), &Model::Wall::name);
        refuse("no boundary is named '{:.64}'{}", name, suggest(name, known));
    }
    if (!gauges_.contains(&*wall)) {
        const lattice::Measure measure = [&own = *wall](lattice::Cell& cell) {
            return exchange_with(cell, own);
        };
        gauges_.try_emplace(&*wall, CellKernel{lattice::over_fluid(measure, 0)}, cells_beside(*wall));
    }
    auto& [kernel, cells] = gauges_.at(&*wall);
    Bound bound = bind(kernel, resting_phase());
    const Span span = span_of(cells);
    std::array<double, 8> sums{};
    if (span.count > most_copied_cells) {
        const std::vector<Reduced> totals = reduce_packed(*this, bound, span, Reduction::sum, time, stream);
        for (std::size_t n = 0; n < sums.size(); ++n) sums[n] = totals[n].value.real();
    } else {
        const std::vector<double> values = read_packed(*this, bound, span, time, stream);
        for (Int n = 0; n < std::ssize(sums); ++n)
            sums[n] =
                std::accumulate(values.begin() + n * span.count, values.begin() + (n + 1) * span.count, 0.0);
    }

    const auto& [length, step, density, origin] = model.units;
    const double volume_rate = std::pow(length, model.descriptor.dimensions()) / step;
    const double force = density * volume_rate * length / step;
    Load load{{}, {}, sums[6] * density * volume_rate, sums[7] * volume_rate};
    for (int axis = 0; axis < 3; ++axis) {
        const int b = (axis + 1) % 3;
        const int c = (axis + 2) % 3;
        load.force[axis] = sums[axis] * force;
        load.torque[axis] = (sums[3 + axis] * length + (origin[b] - centre[b]) * sums[c] -
                             (origin[c] - centre[c]) * sums[b]) *
                            force;
    }
    return load;
}

const Field& LatticeState::kept_reals(const std::string& name) {
    if (!kept_.contains(name))
        kept_.emplace(name, engine.field(name, {model.extents()},
                                         model.precision == Precision::f64 ? Element::f64 : Element::f32));
    return kept_.at(name);
}

void LatticeState::differentiate(const Field& gradient, int axis, Stream stream) {
    const Formula& formula =
        difference_ ? *difference_
                    : difference_.emplace(engine.formula(difference, {"before", "here", "after"}));
    const Int size = model.size[axis];
    const Int inner = ir::points_in(box(), ir::first_axes(model.memory_axis[axis]));
    const std::array<std::int64_t, 3> strides{size * inner, inner, 1};
    const auto view = [&](const Field& field, Int index) {
        return Strided{static_cast<std::byte*>(field.column(0)) + index * inner * size_of(field.element()),
                       field.element(), field.memory(), strides};
    };
    const auto moment = [&](Int index) -> StridedInput {
        const bool is_beyond = index < 0 || index == size;
        if (is_beyond && model.face_barrier(2 * axis) != 0) return Number(not_a_number());
        return view(kept_.at(lattice::moment_field), (index + size) % size);
    };
    for (const auto& [first, count] : {std::pair<Int, Int>{0, 1}, {1, size - 2}, {size - 1, 1}}) {
        if (count > 0)
            formula.evaluate_strided({model.cells / size / inner, count, inner},
                                     {moment(first - 1), moment(first), moment(first + 1)},
                                     {view(gradient, first)}, stream);
    }
}

void LatticeState::take_gradients(const lattice::Script& script, Stream stream) {
    std::map<lattice::Moment, std::vector<Int>> wanted;
    for (const lattice::Word& word : script.words) {
        if (word.kind == lattice::Word::Kind::gradient)
            wanted[static_cast<lattice::Moment>(word.number / 3)].push_back(word.number);
    }
    for (const auto& [moment, numbers] : wanted) {
        kept_reals(lattice::moment_field);
        Bound bound =
            bind(keep_moment_.try_emplace(moment, CellKernel{lattice::keep_moment(moment)}).first->second,
                 resting_phase());
        launch(bound, all(), stream);
        for (const Int number : numbers)
            differentiate(kept_reals(lattice::gradient_field(number)), static_cast<int>(number % 3), stream);
    }
}

std::vector<double> LatticeState::state(const Span& cells) {
    require_whole_step();
    Bound bound = bind(read_state_, resting_phase());
    return read_packed(*this, bound, cells, time, {});
}

void LatticeState::set_state(const Span& cells, std::span<const double> values) {
    require_whole_step();
    if (std::ssize(values) != cells.count * model.link_count())
        refuse("the state of {} cells has {} values, not {}", cells.count, cells.count * model.link_count(),
               values.size());
    if (cells.list != nullptr && cells.list->repeated)
        refuse("the list has site {} twice", *cells.list->repeated);
    Bound bound = bind(write_state_, resting_phase());
    write_packed(*this, bound, cells, values);
}

void LatticeState::set_time(Int steps) {
    require_whole_step();
    if (steps < 0) refuse("a lattice's time cannot be {}", steps);
    time = steps;
    across_at_ = 1;
    static_cast<void>(take_alarm({}));
    if (model.moves) mark_geometry({});
}

} // namespace kiln::detail
