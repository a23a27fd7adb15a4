// LatticeState's steps: one at a time, or several at once.
#include <algorithm>

#include "api/lattice_state.hpp"
#include "runtime/refuse.hpp"

namespace kiln::detail {

using lattice::Phase;

void LatticeState::prepare() {
    if (pass_.kind != ir::Pass::Kind::ordered) bind(step_, Phase::several);
    if (pass_.kind != ir::Pass::Kind::resident) {
        for (const Int parity : {0, 1}) bind(step_, streaming_phase(parity));
    }
    bind(inspect_, resting_phase());
    if (!model.moves) return;
    for (CellKernel* const kernel : {&refill_solids_, &mark_solids_, &mark_neighbours_})
        bind(*kernel, Phase::at_home);
    if (model.has_curves) bind(mark_curves_, Phase::at_home);
}

void LatticeState::end_step(Stream stream) {
    ++time;
    if (!model.in_place) std::swap(buffers[0], buffers[1]);
    if (!model.moves) return;
    Bound refill = bind(refill_solids_, Phase::at_home);
    launch(refill, all(), stream);
    mark_geometry(stream);
}

void LatticeState::step(Int steps, Stream stream) {
    require_whole_step();
    refuse_capture(stream);
    if (steps < 0) refuse("a lattice cannot take {} steps", steps);
    if (model.moves) prepare(); // So that a field that is missing stops it before the state changes.
    const Int left = pass_.has_tiles() ? steps % pass_.depth : 0;
    take_steps(steps - left, pass_, stream);
    take_steps(left, {}, stream);
}

void LatticeState::take_steps(Int steps, const ir::Pass& pass, Stream stream) {
    // An even number, so that each keeps its parity.
    std::vector<Bound> turns;
    for (Int n = 0; n < std::min<Int>(steps, pass.depth + pass.depth % 2); ++n) {
        const bool is_single = pass.kind == ir::Pass::Kind::ordered;
        turns.push_back(n >= 2 ? turns[n - 2]
                               : bind(step_, is_single ? streaming_phase(time + n) : Phase::several));
    }
    std::vector<runtime::Step> some;
    for (Int done = 0; done < steps; done += std::ssize(some)) {
        some.clear();
        for (Int n = 0; n < std::min<Int>(pass.depth, steps - done); ++n) {
            Bound& turn = turns[(done + n) % std::ssize(turns)];
            aim(turn, all(), time + n);
            some.push_back({turn.variant->module.get(), turn.slots});
        }
        some.size() == 1 ? static_cast<void>(some[0].module->launch({some[0].slots, {}, stream}))
                         : backend().sweep(some, stream);
        for (std::size_t n = 0; n < some.size(); ++n) end_step(stream);
        if (!pass.has_tiles()) continue;
        std::swap(buffers[0], buffers[1]);
        across_at_ = time;
    }
}

} // namespace kiln::detail
