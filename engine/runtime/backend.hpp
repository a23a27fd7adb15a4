#pragma once

#include <atomic>

#include <memory>
#include <string>

#include <kiln/values.hpp>

#include "ir/passes.hpp"

namespace kiln::runtime {

/// A launch covers at most this many points, so that a back end may count them in 32 bits.
constexpr Int max_box_points = Int{1} << 31;

struct Launch {
    std::span<const ir::Bits> slots;
    std::span<Partial> partials; ///< Receives the reduction of each output, if the plan reduces.
    Stream stream;
    const std::atomic<bool>* interrupt = nullptr; ///< Once it is set, the rest may be left undone.

    [[nodiscard]] bool is_interrupted() const { return interrupt != nullptr && *interrupt; }
    [[nodiscard]] Int extent(int axis) const { return ir::from_bits<Int>(slots[axis]); }

    [[nodiscard]] Int points(ir::Axes axes) const {
        return ir::points_in({extent(0), extent(1), extent(2), extent(3)}, axes);
    }
};

/// A plan's stages, ready to run. Any number of threads may launch them at once.
class Module {
public:
    virtual ~Module() = default;

    /// Runs the stages in order, and returns the least failure_word or no_failure. It waits for the device
    /// only if the plan reduces or can fail. Over cells it never waits, and a failure goes to
    /// cell_slot::alarm.
    [[nodiscard]] virtual Unsigned launch(const Launch& launch) const = 0;

    /// False for a stage whose results never reach memory.
    [[nodiscard]] virtual bool fills_table(std::size_t /*stage*/) const { return true; }
};

/// A launch over all the cells of a box, which needs only the step before it of a cell's neighbours.
struct Step {
    const Module* module;
    std::span<const ir::Bits> slots;
};

/// The cells that such steps go over.
struct Domain {
    ir::Extents box;
    Int fluid_cells;
};

/// Turns plans into machine code for one processor, which need not be present.
class Compiler {
public:
    virtual ~Compiler() = default;

    [[nodiscard]] virtual ir::Target target() const = 0;
    /// Everything that shapes the code, apart from identity().
    [[nodiscard]] virtual std::string recipe(const ir::Plan& plan) const = 0;
    /// One line, found without loading the compiler. Nothing if it is not installed.
    [[nodiscard]] virtual std::optional<std::string> identity() const = 0;

    struct Output {
        std::string code;
        double seconds; ///< Inside the compiler proper.
    };
    [[nodiscard]] virtual Output compile(const ir::Plan& plan) const = 0;
};

class Mover;

/// Orders one stream's work after a point in another's.
class Fence {
public:
    virtual ~Fence() = default;
    virtual void record(Stream /*stream*/) {}
    virtual void wait(Stream /*stream*/) const {}
};

/// A processor and its memory. It outlives its modules.
class Backend {
public:
    virtual ~Backend() = default;

    [[nodiscard]] virtual std::string description() const = 0;
    [[nodiscard]] virtual Memory memory() const = 0;
    [[nodiscard]] virtual std::optional<int> device() const { return std::nullopt; }
    [[nodiscard]] virtual const Compiler& compiler() const = 0;
    [[nodiscard]] virtual std::unique_ptr<Module> load(const ir::Plan& plan,
                                                       const std::string& code) const = 0;

    /// The module for a plan of interpreter_target(), with no compiler and with the bits of the compiled one.
    /// Null if there is none.
    [[nodiscard]] virtual std::unique_ptr<Module> interpret(const ir::Plan& plan) const = 0;
    [[nodiscard]] virtual ir::Target interpreter_target() const { return compiler().target(); }
    /// About how many points of a program with this cost it interprets in the time of its compile.
    [[nodiscard]] virtual double break_even(int cost) const = 0;
    /// Pays now for what the first interpreted launch needs.
    virtual void warm_up() const {}

    /// The ways worth trying to take steps like this one over a box, the likeliest first. One needs no tiles,
    /// unless it `must` take several steps a pass through memory.
    [[nodiscard]] virtual std::vector<ir::Pass> passes_for(const ir::Plan& step, const Domain& domain,
                                                           bool must) const = 0;
    /// One such pass. Unless that only orders single steps, their module is the pass's.
    virtual void sweep(std::span<const Step> steps, Stream stream) const = 0;

    [[nodiscard]] virtual const Mover& mover() const = 0;
    [[nodiscard]] virtual std::unique_ptr<Fence> make_fence() const { return std::make_unique<Fence>(); }

    [[nodiscard]] virtual Int free_bytes() const = 0;
    [[nodiscard]] virtual void* allocate(std::size_t bytes) const = 0;
    virtual void release(void* memory) const noexcept = 0;
    /// Working memory, taken and returned in the order of `stream`.
    [[nodiscard]] virtual void* borrow(std::size_t bytes, Stream stream) const = 0;
    virtual void give_back(void* memory, Stream stream) const noexcept = 0;

    /// In any direction, after the work in `stream`. It has finished on return.
    virtual void copy(void* to, const void* from, std::size_t bytes, Stream stream) const = 0;
    /// Fills with zeros. It has finished on return.
    virtual void clear(void* memory, std::size_t bytes) const = 0;
    virtual void synchronize(Stream stream) const = 0;
    /// A stream for setting up, which neither waits for the app's work nor holds it up.
    [[nodiscard]] virtual Stream own_stream() const { return {}; }
    /// Whether work in this stream goes into a graph.
    [[nodiscard]] virtual bool is_capturing(Stream /*stream*/) const { return false; }
};

/// Allocated memory, or none for zero bytes.
class Owned {
public:
    Owned(const Backend& backend, std::size_t bytes)
        : memory_(bytes == 0 ? nullptr : backend.allocate(bytes), {&backend}) {}

    /// A copy of host data.
    template <class T>
    Owned(const Backend& backend, std::span<const T> values) : Owned(backend, values.size_bytes()) {
        if (!values.empty())
            backend.copy(memory_.get(), values.data(), values.size_bytes(), backend.own_stream());
    }

    template <class T = void> [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }

private:
    struct Release {
        const Backend* backend;
        void operator()(void* memory) const { backend->release(memory); }
    };
    std::unique_ptr<void, Release> memory_;
};

/// Borrowed memory, or none for zero bytes.
class Scratch {
public:
    Scratch(const Backend& backend, std::size_t bytes, Stream stream)
        : memory_(bytes == 0 ? nullptr : static_cast<std::byte*>(backend.borrow(bytes, stream)),
                  {&backend, stream}) {}

    [[nodiscard]] std::byte* data() const { return memory_.get(); }

private:
    struct GiveBack {
        const Backend* backend;
        Stream stream;
        void operator()(std::byte* memory) const { backend->give_back(memory, stream); }
    };
    std::unique_ptr<std::byte, GiveBack> memory_;
};

} // namespace kiln::runtime
