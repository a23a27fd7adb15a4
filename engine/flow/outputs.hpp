#pragma once

#include <set>

#include "flow/averages.hpp"
#include "flow/vtk_file.hpp"
#include "flow/write_queue.hpp"

namespace kiln::flow {

/// Reads a case's outputs from the lattice, and writes them while that steps on.
class OutputWriter {
public:
    /// Makes the directories, and refuses a file that cannot be written.
    OutputWriter(const Lattice& lattice, const Case& flow, const Averages& averages);

    /// Starts the files that hold many steps. A resumed one keeps those before the lattice's.
    void begin(bool is_resumed);
    [[nodiscard]] bool is_any_due() const;
    /// Takes what is due at the lattice's step, and returns how many files that makes.
    std::int64_t write();
    /// Throws if a write has failed.
    void check() { queue_.check(); }
    /// Waits for the writes, and if asked until they would outlast a loss of power.
    void finish(bool is_durable);

private:
    struct Source {
        std::string field;
        Functor functor;
    };
    struct Target {
        const Output* output;
        std::vector<std::int64_t> extents; ///< Fastest first.
        std::optional<Cells> slice;
        std::int64_t part_layers; ///< So many along the slowest axis are read at a time.
        std::vector<Source> sources = {};
        std::unique_ptr<VtkFile> vtk = {};
    };

    void add(const Output& output);
    [[nodiscard]] double now() const {
        return static_cast<double>(lattice_.time()) * case_.lattice.units.time;
    }
    /// Queues `job` with the first layer and the values of each part.
    void for_parts(const Target& target, const Source& source,
                   const std::function<void(std::int64_t, std::span<const double>)>& job);
    void write_array(const Target& target, const Source& source, const std::string& path);
    void write_picture(const Target& target, const Source& source, const std::string& path);
    void write_step(const Target& target);

    const Lattice& lattice_;
    const Case& case_;
    const Averages& averages_;
    std::vector<Target> targets_;
    std::set<std::string> unsynchronised_;
    WriteQueue queue_; ///< Last, so that it ends before what its jobs use.
};

} // namespace kiln::flow
