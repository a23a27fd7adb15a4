// docs/checkpoints.md has the format.
#pragma once

#include "flow/averages.hpp"

namespace kiln::flow {

class Checkpoint {
public:
    Checkpoint(const Engine& engine, Lattice& lattice, const Case& flow, const Checkpoints& options,
               const Averages& averages)
        : engine_(engine), lattice_(lattice), case_(flow), averages_(averages),
          path_(flow.directory / options.file) {}

    /// The last one stays as it is until this one is whole and on the disk. Without the state, it says only
    /// that the run starts from the case.
    void write(bool with_state) const;
    /// Returns whether it held a state. If it throws, the lattice's own is spoilt.
    [[nodiscard]] bool read() const;

private:
    const Engine& engine_;
    Lattice& lattice_;
    const Case& case_;
    const Averages& averages_;
    std::filesystem::path path_;
};

} // namespace kiln::flow
