#include <algorithm>

#include "api/lattice_readout.hpp"
#include "api/listing.hpp"
#include "runtime/refuse.hpp"
#include "runtime/suggest.hpp"

namespace kiln {

using detail::LatticeState;
using lattice::Component;

namespace {

/// The formula of a built-in functor, or any other as it is.
std::string spelled_out(std::string_view functor, const lattice::Model& model) {
    const std::string density = fmt::format("if(solid, {}, rho)", model.units.density);
    const std::string velocity = fmt::format("if(solid, 0, ux), if(solid, 0, uy){}",
                                             model.descriptor.dimensions() == 3 ? ", if(solid, 0, uz)" : "");
    if (functor == "collect_moments") return fmt::format("[{}, {}]", density, velocity);
    if (functor == "velocity") return fmt::format("[{}]", velocity);
    return functor == "density" ? density : std::string(functor);
}

} // namespace

/// An operator's or a functor's script, and its kernels.
struct detail::Routine {
    Routine(std::shared_ptr<LatticeState> owner, bool is_operator, std::string_view formula,
            const std::vector<Constant>& constants)
        : state(std::move(owner)) {
        const lattice::Model& model = state->model;
        auto known = model.constants;
        std::erase_if(known, [](const auto& entry) { return lattice::is_word(entry.first); });
        for (const Constant& constant : constants) {
            lattice::check_constant_name(constant.name);
            if (std::ranges::count(names, constant.name) > 0)
                refuse("the constant '{}' is given twice", constant.name);
            known[constant.name] = std::ssize(model.parameters) + std::ssize(names);
            names.push_back(constant.name);
        }
        const std::string text = is_operator ? std::string(formula) : spelled_out(formula, model);
        const std::scoped_lock lock(state->registry->mutex);
        script = parse_script(is_operator ? "operator" : "functor", text, lattice::Scope::routine,
                              {model.descriptor, known, state->registry->fields,
                               model.scalar ? std::string_view(model.scalar->name) : "", !is_operator});
        if (!is_operator) model.converter.convert_words(script);
        model.check_rates(script);
        outputs = output_count(script, model.descriptor);
        if (!is_operator) return;
        if (!script.directed(script.program).front())
            refuse("operator: its first result must be the new population of a direction, as in f + "
                   "omega*(feq - f)");
        outputs -= model.descriptor.size();
    }

    Routine(const Routine&) = delete;
    Routine& operator=(const Routine&) = delete;

    [[nodiscard]] std::vector<Component> targets(std::span<const std::string_view> fields) const {
        std::vector<Component> components;
        const std::scoped_lock lock(state->registry->mutex);
        for (const std::string_view name : fields) {
            const auto [field, first, count] = state->registry->fields.components(name);
            for (Int k = first; k < first + count && components.size() <= outputs; ++k) {
                if (std::ranges::count(components, Component{field.name(), k}) > 0)
                    refuse("component {} of the field '{}' is written twice", k, field.name());
                components.push_back({field.name(), k});
            }
        }
        if (components.size() != outputs)
            refuse("the {} has {} outputs for fields, but [{}] are {} components", script.key, outputs,
                   fmt::join(fields, ", "), components.size() < outputs ? "fewer" : "more");
        return components;
    }

    /// The cells of a kernel that writes at their sites.
    [[nodiscard]] LatticeState::Span distinct(const Cells& cells) const {
        const LatticeState::Span span = state->span_of(cells);
        if (span.list != nullptr && span.list->repeated)
            refuse("the list has site {} twice", *span.list->repeated);
        return span;
    }

    /// A readout that goes through the box in ranges takes the gradients once.
    void take_gradients(const LatticeState::Span& cells, Stream queue) {
        if (cells.list != nullptr || cells.first == 0 || read_up_to != std::pair(state->time, cells.first))
            state->take_gradients(script, queue);
        read_up_to = {state->time, cells.list != nullptr ? 0 : cells.first + cells.count};
    }

    std::shared_ptr<LatticeState> state;
    std::pair<Int, Int> read_up_to; ///< A time and a site.
    std::vector<std::string> names;
    lattice::Script script;
    std::size_t outputs = 0; ///< Apart from an operator's populations.
    CellKernel stream{lattice::stream_operator(script)};
    CellKernel modify{lattice::modify_operator(script)};
    CellKernel read{lattice::functor(script)};
    std::map<Reduction, CellKernel> reductions;
};

CellFormula::CellFormula(std::shared_ptr<detail::Routine> routine, const std::vector<Constant>& constants)
    : routine_(std::move(routine)) {
    for (const Constant& constant : constants) constants_.push_back(constant.value.real());
}

void CellFormula::set(std::string_view constant, double value) {
    const std::vector<std::string_view> names(routine_->names.begin(), routine_->names.end());
    const auto found = std::ranges::find(names, constant);
    if (found == names.end())
        refuse("the {} has no constant '{}'{}", routine_->script.key, constant, suggest(constant, names));
    constants_[found - names.begin()] = value;
}

void Operator::stream(const Cells& cells, List<std::string_view> outputs, Stream stream) const {
    LatticeState& state = *routine_->state;
    const LatticeState::Span span = routine_->distinct(cells);
    LatticeState::Bound bound = state.bind(routine_->stream, state.streaming_phase(state.time), constants_,
                                           routine_->targets(outputs));
    state.refuse_capture(stream);
    state.cover(span);
    state.launch(bound, span, stream);
}

void Operator::modify(const Cells& cells, List<std::string_view> outputs, Stream stream) const {
    const LatticeState& state = *routine_->state;
    state.require_whole_step();
    LatticeState::Bound bound =
        state.bind(routine_->modify, state.resting_phase(), constants_, routine_->targets(outputs));
    state.launch(bound, routine_->distinct(cells), stream);
}

std::size_t Functor::output_count() const { return routine_->outputs; }

void Functor::evaluate(List<std::string_view> outputs, const Cells& cells, Stream stream) const {
    const LatticeState& state = *routine_->state;
    state.require_whole_step();
    routine_->state->take_gradients(routine_->script, stream);
    LatticeState::Bound bound =
        state.bind(routine_->read, state.resting_phase(), constants_, routine_->targets(outputs));
    state.launch(bound, routine_->distinct(cells), stream);
}

std::vector<double> Functor::values(const Cells& cells, Stream stream) const {
    const LatticeState& state = *routine_->state;
    state.require_whole_step();
    routine_->take_gradients(state.span_of(cells), stream);
    LatticeState::Bound bound = state.bind(routine_->read, state.resting_phase(), constants_);
    return read_packed(state, bound, state.span_of(cells), state.time, stream);
}

std::vector<Reduced> Functor::reduce(Reduction reduction, const Cells& cells, Stream stream) const {
    const LatticeState& state = *routine_->state;
    state.require_whole_step();
    routine_->state->take_gradients(routine_->script, stream);
    const lattice::Task task =
        lattice::over_fluid(lattice::results_of(routine_->script), detail::neutral_for(reduction));
    LatticeState::Bound bound =
        state.bind(routine_->reductions.try_emplace(reduction, detail::CellKernel{task}).first->second,
                   state.resting_phase(), constants_);
    std::vector<Reduced> totals =
        reduce_packed(state, bound, state.span_of(cells), reduction, state.time, stream);
    totals.pop_back();
    return totals;
}

Lattice::Lattice(const Engine& engine, const LatticeOptions& options)
    : state_(std::make_shared<LatticeState>(engine, options)) {
    state_->start(options);
}

void Lattice::step(std::int64_t steps, Stream stream) { state_->step(steps, stream); }
void Lattice::advance(Stream stream) { state_->advance(stream); }
void Lattice::prepare() { state_->prepare(); }
void Lattice::check(Stream stream) const { state_->check(stream); }

std::vector<double> Lattice::density(Stream stream) const {
    check(stream);
    return make_functor("density").values({}, stream);
}

std::vector<double> Lattice::velocity(Stream stream) const {
    check(stream);
    return make_functor("velocity").values({}, stream);
}

Load Lattice::load(std::string_view boundary, std::array<double, 3> centre, Stream stream) const {
    return state_->load(boundary, centre, stream);
}
std::vector<std::string> Lattice::geometry_report() const { return state_->geometry_report(); }
std::vector<double> Lattice::state(const Cells& cells) const { return state_->state(state_->span_of(cells)); }
void Lattice::set_state(const Cells& cells, std::span<const double> values) {
    state_->set_state(state_->span_of(cells), values);
}
void Lattice::set_time(std::int64_t steps) { state_->set_time(steps); }

void Lattice::set(std::string_view constant, double value) {
    lattice::Model& model = state_->model;
    const auto found = model.constants.find(constant);
    if (found == model.constants.end()) {
        std::vector<std::string_view> known;
        known.reserve(model.constants.size());
        for (const auto& entry : model.constants) known.push_back(entry.first);
        refuse("the lattice has no constant '{}'{}", constant, suggest(constant, known));
    }
    if (!model.moves && model.geometry_uses(found->second))
        refuse("'{}' shapes the geometry, which is fixed unless a region depends on t", constant);
    model.parameters[found->second] = value;
}

Operator Lattice::make_operator(std::string_view formula, const std::vector<Constant>& constants) const {
    return {std::make_shared<detail::Routine>(state_, true, formula, constants), constants};
}

Functor Lattice::make_functor(std::string_view formula, const std::vector<Constant>& constants) const {
    return {std::make_shared<detail::Routine>(state_, false, formula, constants), constants};
}

Cells Lattice::list(List<std::int64_t> sites) const { return state_->list(sites); }

std::int64_t Lattice::site(std::int64_t x, std::int64_t y, std::int64_t z) const {
    const lattice::Model& model = state_->model;
    const std::array place{x, y, z};
    Int site = 0;
    for (int memory_axis = 3; memory_axis-- > 0;) {
        const int axis = model.memory_axis[memory_axis];
        if (place[axis] < 0 || place[axis] >= model.size[axis])
            refuse("the cells along {} run from 0 to {}, and not to {}", "xyz"[axis], model.size[axis] - 1,
                   place[axis]);
        site = site * model.size[axis] + place[axis];
    }
    return site;
}

std::int64_t Lattice::time() const { return state_->time; }
std::int64_t Lattice::cell_count() const { return state_->model.cells; }
std::int64_t Lattice::fluid_cell_count(Stream stream) const { return state_->fluid_cells(stream); }
std::int64_t Lattice::bytes() const { return state_->bytes(); }
Streaming Lattice::streaming() const {
    return state_->depth() > 1 ? Streaming::multistep
                               : (state_->model.in_place ? Streaming::aa : Streaming::ab);
}
std::int64_t Lattice::steps_a_pass() const { return state_->depth(); }
bool Lattice::has_moving_geometry() const { return state_->model.moves; }
const Descriptor& Lattice::descriptor() const { return state_->model.descriptor; }
Registry Lattice::fields() const { return state_->fields; }
std::vector<std::int64_t> Lattice::extents() const { return state_->model.extents(); }
Field Lattice::populations() const { return state_->buffers.front(); }

std::string Lattice::emit(Listing listing, const Engine& engine, const LatticeOptions& options,
                          const LatticeKernel& kernel) {
    using Kind = LatticeKernel::Kind;
    const auto state = std::make_shared<LatticeState>(engine, options);
    const detail::Routine routine(state, kernel.kind != Kind::functor, kernel.formula, kernel.constants);
    const detail::CellKernel& chosen = kernel.kind == Kind::stream
                                           ? routine.stream
                                           : (kernel.kind == Kind::modify ? routine.modify : routine.read);
    const lattice::Phase phase = kernel.kind == Kind::stream
                                     ? state->streaming_phase(kernel.after_odd_steps ? 1 : 0)
                                     : state->resting_phase();
    const bool in_tiles = options.streaming == Streaming::multistep && kernel.kind == Kind::stream &&
                          routine.outputs == 0 && state->buffers.front().has_plain_columns() &&
                          (listing == Listing::cuda || listing == Listing::ptx);
    const std::scoped_lock lock(state->registry->mutex);
    return detail::print_plan(listing, state->backend().compiler().target(), [&](ir::Target target) {
        return in_tiles ? state->draw_in_tiles(chosen.task, target)
                        : state->draw(chosen.task, phase, {}, target).plan;
    });
}

} // namespace kiln
