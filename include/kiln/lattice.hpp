#pragma once

#include <kiln/engine.hpp>
#include <kiln/lattice_options.hpp>

namespace kiln {

namespace detail {

struct CellList;
struct Routine;
} // namespace detail

/// The cells that an operator or a functor runs on. By default, all of them.
class Cells {
public:
    Cells() = default;
    static Cells one(std::int64_t site) { return range(site, 1); }
    static Cells range(std::int64_t first, std::int64_t count) { return {first, count, nullptr}; }

private:
    friend class detail::LatticeState;
    Cells(std::int64_t first, std::int64_t count, std::shared_ptr<const detail::CellList> list)
        : first_(first), count_(count), list_(std::move(list)) {}

    std::int64_t first_ = 0;
    std::optional<std::int64_t> count_;
    std::shared_ptr<const detail::CellList> list_;
};

/// A formula that runs on a lattice's cells. Copies share kernels, but have their own constants.
class KILN_API CellFormula {
public:
    CellFormula(std::shared_ptr<detail::Routine> routine, const std::vector<Constant>& constants);

    /// Changes one of the constants that it was defined with. Nothing is compiled again.
    void set(std::string_view constant, double value);

protected:
    std::shared_ptr<detail::Routine> routine_;
    std::vector<double> constants_;
};

/// Its first result is a direction's new population. Any further ones go to `outputs`, which name components
/// of the lattice's fields as in FieldFormula. It skips solid cells.
class KILN_API Operator : public CellFormula {
public:
    using CellFormula::CellFormula;

    /// Takes these cells through the current step: the results stream, and boundaries apply. Once each fluid
    /// cell has had exactly one such call, Lattice::advance ends the step.
    void stream(const Cells& cells = {}, List<std::string_view> outputs = {}, Stream stream = {}) const;

    /// Replaces the populations of these cells. Nothing streams, and time stands still.
    void modify(const Cells& cells = {}, List<std::string_view> outputs = {}, Stream stream = {}) const;
};

/// It only reads populations. A result that depends on the direction gives an output for each direction.
class KILN_API Functor : public CellFormula {
public:
    using CellFormula::CellFormula;

    [[nodiscard]] std::size_t output_count() const;

    /// Writes to these components of the lattice's fields, at the cells' own sites.
    void evaluate(List<std::string_view> outputs, const Cells& cells = {}, Stream stream = {}) const;

    /// Waits, and gives the first output for each of `cells`, then the next output.
    [[nodiscard]] std::vector<double> values(const Cells& cells = {}, Stream stream = {}) const;

    /// Waits, and reduces each output over the fluid among `cells`. `first_non_finite` is a site.
    [[nodiscard]] std::vector<Reduced> reduce(Reduction reduction, const Cells& cells = {},
                                              Stream stream = {}) const;
};

/// What Lattice::emit prints the code of.
struct LatticeKernel {
    enum class Kind : std::uint8_t { stream, modify, functor };

    Kind kind = Kind::stream;
    std::string formula = "collide";
    std::vector<Constant> constants = {};
    bool after_odd_steps = false; ///< With AA, the tock and not the tick.
};

/// What passes between the fluid and a boundary in the current step. In two dimensions it is per unit of
/// depth.
struct Load {
    std::array<double, 3> force = {}; ///< On the boundary, without that of the pressure at rest.
    std::array<double, 3> torque = {};
    double mass_flow = 0;   ///< Into the fluid.
    double scalar_flow = 0; ///< Into the fluid, of the scalar's departure from its reference.
};

/// A box of cells that a lattice Boltzmann method advances in time.
///
/// Copies share the cells, and may outlive the Engine. One thread at a time may use a lattice, its operators
/// and its functors. On a GPU, calls return once their work is queued in `stream`, unless they say that they
/// wait.
class KILN_API Lattice {
public:
    /// Checks the options, refuses a box that memory cannot hold, and sets up the state at step 0.
    Lattice(const Engine& engine, const LatticeOptions& options);

    /// Collides and streams all cells, `steps` times.
    void step(std::int64_t steps = 1, Stream stream = {});

    /// Ends a step that the app has made with Operator::stream.
    void advance(Stream stream = {});

    /// Compiles or loads now what step() needs.
    void prepare();

    /// Waits. If the flow has diverged, it throws an Error with the step, the place and the likely cause.
    void check(Stream stream = {}) const;

    /// These check first. They give a value for each site, one component after another. Solids have 1 and 0.
    [[nodiscard]] std::vector<double> density(Stream stream = {}) const;
    [[nodiscard]] std::vector<double> velocity(Stream stream = {}) const;

    /// On the boundary with this name, with the torque about `centre`. It waits.
    [[nodiscard]] Load load(std::string_view boundary, std::array<double, 3> centre = {},
                            Stream stream = {}) const;

    /// For people: leaks, parts thinner than a cell, and bodies that cover no cell. It waits.
    [[nodiscard]] std::vector<std::string> geometry_report() const;

    /// The whole state of some cells, in a form that depends on no back end, layout or streaming: each
    /// direction's stored population for all of them, and then the scalar's. Solids have zeros. Both wait.
    [[nodiscard]] std::vector<double> state(const Cells& cells = {}) const;
    void set_state(const Cells& cells, std::span<const double> values);
    /// Moves the clock and the geometry. The state is undefined until set_state has covered all cells.
    void set_time(std::int64_t steps);

    /// Changes one of the options' constants for later steps. Nothing is compiled again.
    void set(std::string_view constant, double value);

    /// Parses and checks `formula`. Kernels are compiled when first needed.
    [[nodiscard]] Operator make_operator(std::string_view formula,
                                         const std::vector<Constant>& constants = {}) const;
    [[nodiscard]] Functor make_functor(std::string_view formula,
                                       const std::vector<Constant>& constants = {}) const;

    /// Checks the sites once, and copies them to the engine's memory.
    [[nodiscard]] Cells list(List<std::int64_t> sites) const;
    [[nodiscard]] std::int64_t site(std::int64_t x, std::int64_t y, std::int64_t z = 0) const;

    [[nodiscard]] std::int64_t time() const; ///< The steps so far.
    [[nodiscard]] std::int64_t cell_count() const;
    [[nodiscard]] std::int64_t fluid_cell_count(Stream stream = {}) const; ///< It waits.
    [[nodiscard]] std::int64_t bytes() const;        ///< Of the populations and the cells' flags.
    [[nodiscard]] Streaming streaming() const;       ///< Never `automatic`.
    [[nodiscard]] std::int64_t steps_a_pass() const; ///< How many step() takes in one pass through memory.
    [[nodiscard]] bool has_moving_geometry() const;
    [[nodiscard]] const Descriptor& descriptor() const;
    [[nodiscard]] Registry fields() const;
    /// Those of the lattice's fields: the size, fastest axis first.
    [[nodiscard]] std::vector<std::int64_t> extents() const;

    /// A flow's populations less their weights and then its scalar's, or a typed scalar's whole. They lie at
    /// their own sites if streaming() is AB, or if it is AA and the time is even.
    [[nodiscard]] Field populations() const;

    /// The code of one kernel of such a lattice, whichever back end the engine has. No cell is allocated.
    static std::string emit(Listing listing, const Engine& engine, const LatticeOptions& options,
                            const LatticeKernel& kernel = {});

private:
    std::shared_ptr<detail::LatticeState> state_;
};

} // namespace kiln
