#pragma once

#include <list>

#include <kiln/lattice.hpp>

#include "api/registry_state.hpp"
#include "lattice/geometry.hpp"
#include "runtime/launcher.hpp"

namespace kiln::detail {

struct CellList {
    std::shared_ptr<EngineState> engine;
    runtime::Owned sites;
    Int cells; ///< Of the lattice that made it.
    std::optional<Int> repeated;
};

/// A task, and the kernels made of it so far.
struct CellKernel {
    struct Variant {
        Variant(lattice::Phase when, std::span<const lattice::Component> outputs, lattice::Blueprint made,
                EngineState& engine)
            : phase(when), targets(outputs.begin(), outputs.end()), blueprint(std::move(made)),
              module(engine.module_for(blueprint.plan)), prologue(blueprint.plan.prologue) {}

        lattice::Phase phase;
        std::vector<lattice::Component> targets;
        lattice::Blueprint blueprint;
        std::shared_ptr<const runtime::Module> module;
        runtime::Prologue prologue;
    };

    lattice::Task task;
    std::list<Variant> variants = {};
};

/// A lattice's memory and time, and the launches of kernels over its cells.
class LatticeState {
public:
    /// It has no memory until start().
    LatticeState(const Engine& owner, const LatticeOptions& options);
    void start(const LatticeOptions& options);

    /// Positions from `first` on, in `list` if there is one.
    struct Span {
        Int first;
        Int count;
        const CellList* list = nullptr;
    };

    /// A kernel with its fields, ready to launch any number of times.
    struct Bound {
        const CellKernel::Variant* variant;
        std::vector<Field> fields;
        std::vector<ir::Bits> slots;
        std::vector<ir::Bits> parameters;
    };

    [[nodiscard]] Span span_of(const Cells& cells) const;
    [[nodiscard]] Cells list(std::span<const std::int64_t> sites) const;
    [[nodiscard]] lattice::Phase streaming_phase(Int at_time) const;
    [[nodiscard]] lattice::Phase resting_phase() const {
        return model.in_place ? lattice::Phase::either : lattice::Phase::at_home;
    }

    /// The caller holds the registry's mutex.
    [[nodiscard]] lattice::Blueprint draw(const lattice::Task& task, lattice::Phase phase,
                                          std::span<const lattice::Component> targets,
                                          ir::Target target) const;
    /// For a lattice that has not started: its plan for several steps a pass on a Hopper GPU.
    [[nodiscard]] ir::Plan draw_in_tiles(const lattice::Task& task, ir::Target target);
    Bound bind(CellKernel& kernel, lattice::Phase phase, std::span<const double> constants = {},
               std::span<const lattice::Component> targets = {}) const;
    void launch(Bound& bound, const Span& cells, Stream stream) const { launch(bound, cells, time, stream); }
    void launch(Bound& bound, const Span& cells, Int at_time, Stream stream) const;

    void step(Int steps, Stream stream);
    /// The steps that it takes in one pass through memory.
    [[nodiscard]] Int depth() const { return pass_.kind == ir::Pass::Kind::resident ? 1 : pass_.depth; }
    void prepare();
    /// Counts cells into the step that the app drives, or refuses them.
    void cover(const Span& cells);
    void advance(Stream stream);
    void require_whole_step() const;
    void refuse_capture(Stream stream) const;

    struct Alarm {
        Int time;
        Int site;
    };
    /// The first failure since the last call. It waits.
    std::optional<Alarm> take_alarm(Stream stream);
    void check(Stream stream);

    [[nodiscard]] const runtime::Backend& backend() const { return *registry->engine->backend; }
    [[nodiscard]] Span all() const { return {0, model.cells}; }
    [[nodiscard]] Int bytes() const {
        return population_bytes_ +
               model.cells * ((model.has_solids ? 1 : 0) + (model.has_curves ? model.link_count() : 0));
    }
    [[nodiscard]] Int fluid_cells(Stream stream);

    [[nodiscard]] Load load(std::string_view name, std::array<double, 3> centre, Stream stream);
    [[nodiscard]] std::vector<std::string> geometry_report();
    /// Computes the gradients that a script reads.
    void take_gradients(const lattice::Script& script, Stream stream);
    [[nodiscard]] std::vector<double> state(const Span& cells);
    void set_state(const Span& cells, std::span<const double> values);
    void set_time(Int steps);

    const Engine engine;
    const Formula identity = engine.formula("v", {"v"}); ///< It reduces packed results.
    const Registry fields;
    const std::shared_ptr<RegistryState> registry;
    lattice::Model model;
    std::vector<Field> buffers; ///< The first holds the state.
    Int time = 0;

private:
    /// A pass, and the planes by which its second buffer adds to the first.
    struct Way {
        ir::Pass pass;
        Int spare_planes = 0;
    };

    [[nodiscard]] ir::Extents box() const;
    void allocate(const LatticeOptions& options);
    /// The state is lost.
    void allocate_populations(const Way& way);
    /// Fills the slots that change from launch to launch.
    void aim(Bound& bound, const Span& cells, Int at_time) const;
    /// With AA, whether single steps up to this time leave the populations across their links.
    [[nodiscard]] bool is_across(Int at_time) const { return (at_time - across_at_) % 2 == 0; }
    void require_memory(Int needed) const;
    /// Nothing if the pass does not fit.
    [[nodiscard]] std::optional<Int> spare_planes(const ir::Pass& pass, const LatticeOptions& options) const;
    /// These spoil the state.
    void choose_pass(const LatticeOptions& options);
    [[nodiscard]] double seconds_a_step(const Way& way);
    void adopt(const Way& way);
    void initialise();
    void take_steps(Int steps, const ir::Pass& pass, Stream stream);
    [[nodiscard]] std::vector<Field> checked_fields(std::span<const lattice::FieldUse> uses) const;
    void place_meshes(const LatticeOptions& options);
    void mark_geometry(Stream stream);
    [[nodiscard]] std::vector<std::uint8_t> read_flags() const;
    /// The fluid cells that a boundary may block.
    [[nodiscard]] Cells cells_beside(const lattice::Model::Wall& wall) const;
    const Field& kept_reals(const std::string& name);
    void differentiate(const Field& gradient, int axis, Stream stream);
    void end_step(Stream stream);

    ir::Pass pass_;
    FieldShape shape_; ///< Of the populations, where they have no spare planes.
    Int spare_planes_ = 0;
    Int population_bytes_ = 0;
    Int across_at_ = 1;
    std::optional<Field> flags_;
    std::optional<runtime::Owned> alarm_; ///< And the word that follows it; see cell_slot.
    Int covered_ = 0;
    std::optional<Int> fluid_cells_;
    CellKernel step_{lattice::step};
    CellKernel inspect_{lattice::inspect};
    CellKernel mark_solids_{lattice::mark_solids};
    CellKernel mark_neighbours_{lattice::mark_neighbours};
    CellKernel mark_curves_{lattice::mark_curves};
    CellKernel refill_solids_{lattice::refill_solids};
    CellKernel read_state_{lattice::read_state};
    CellKernel write_state_{lattice::write_state};
    std::map<lattice::Moment, CellKernel> keep_moment_;
    std::optional<Formula> difference_;
    std::map<const lattice::Model::Wall*, std::pair<CellKernel, Cells>> gauges_;
    std::map<std::string, Field> kept_; ///< The lattice's own fields; sketch.hpp names them.
    std::vector<std::string> mesh_notes_;
};

} // namespace kiln::detail
