// Flow cases from files. Link kiln::flow. docs/cases.md is the manual.
#pragma once

#include <filesystem>
#include <map>

#include <kiln/lattice.hpp>

namespace kiln::flow {

struct Output {
    /// A plane of a box with three axes.
    struct Slice {
        int axis;
        std::int64_t index;
    };

    /// Over the steps from, from + every, and so on.
    struct Average {
        std::int64_t from = 0;
        std::int64_t every = 1;
    };

    std::vector<std::string> fields;
    std::string file; ///< A .vtkhdf name, or a .npy or .png one in which {field} and {step} are replaced.
    std::int64_t every = 0;          ///< It is always written at the end.
    std::optional<Slice> slice = {}; ///< If unset, a picture shows the middle along z.
    std::optional<Average> average = {};
    std::optional<std::array<double, 2>> range = {}; ///< Of a picture's colours. If unset, of its values.
};

/// A named boundary, and what its coefficients refer to.
struct Body {
    std::string name;
    std::array<double, 3> centre = {};
    std::optional<double> speed = {}; ///< Without it there are no coefficients.
    double area = 1;
    double length = 1;
};

/// A CSV file with a row at step 0, at each multiple of `every`, and at the end.
struct Series {
    struct Probe {
        std::string name;
        std::vector<double> at;
        std::vector<std::string> fields;
    };
    struct Total {
        enum class Kind : std::uint8_t { integral, min, max, mean };

        Kind kind;
        std::string field;
    };

    std::string file;
    std::int64_t every = 1;
    std::optional<std::int64_t> settled = {}; ///< Where its summary starts. If unset, half-way.
    std::vector<Body> bodies = {};
    std::vector<Probe> probes = {};
    std::vector<Total> totals = {};
};

struct Checkpoints {
    std::string file;
    std::int64_t every = 0; ///< One is always written at the end.
};

/// A .npy file that formulas see as a field while the lattice is set up.
struct ArrayFile {
    std::string key;
    std::string field;
    std::filesystem::path path;
    bool is_vector = false;
    bool is_region = false;
};

struct Case {
    LatticeOptions lattice;
    std::int64_t steps = 0;
    std::vector<Output> outputs = {};
    std::vector<ArrayFile> arrays = {};
    std::vector<Series> series = {};
    std::optional<Checkpoints> checkpoints = {};
    std::map<std::string, std::string> fields = {}; ///< Formulas by name, for outputs and series.
    std::vector<std::string> derived = {}; ///< For people: what follows from it, such as the lattice's units.
    std::filesystem::path directory = {};  ///< Files are relative to it.
    std::map<std::string, std::string> places = {}; ///< Where each key is written, for errors.
};

/// Each of `settings` is "key=value", and overrides the file. An Error names the line and the key.
KILN_API Case read_case(const std::filesystem::path& file, const std::vector<std::string>& settings = {});

/// The case at step 0.
KILN_API Lattice make_lattice(const Engine& engine, const Case& flow);

/// As Lattice::emit.
KILN_API std::string emit(Listing listing, const Engine& engine, const Case& flow,
                          const LatticeKernel& kernel = {});

/// A column of a series, from its `settled` step on.
struct Summary {
    std::string column;
    double last = 0;
    double mean = 0;
    double min = 0;
    double max = 0;
    std::optional<double> frequency = {}; ///< If it swings regularly about its mean.
};

struct Progress {
    std::int64_t step = 0;       ///< Below the case's last at the end only if the run was stopped.
    double stepping_seconds = 0; ///< Without set-up, compiling and output.
    double mlups = 0;            ///< Million cell updates in each of those seconds.
    std::int64_t files = 0;      ///< Of the outputs, so far. Each time step of a .vtkhdf file counts.
    std::vector<std::vector<Summary>> summaries = {}; ///< For each series, at the end.
};

struct RunOptions {
    bool resume = false;    ///< Goes on from the case's checkpoint.
    bool overwrite = false; ///< Otherwise a run that does not resume refuses to replace a file.
    /// Once it is set, the run writes a checkpoint if the case has any, and returns.
    const std::atomic<bool>* stop = nullptr;
};

/// Refuses now what `run` would: a file that is in the way, or a missing checkpoint.
KILN_API void check_files(const Case& flow, const RunOptions& options);

/// Takes a lattice to the case's last step, and writes the results. It calls `report` several times a second.
/// If the flow diverges it throws, and writes nothing of that state.
KILN_API Progress run(const Engine& engine, Lattice& lattice, const Case& flow,
                      const std::function<void(const Progress&)>& report = {},
                      const RunOptions& options = {});

} // namespace kiln::flow
