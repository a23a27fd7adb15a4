#include <algorithm>
#include <utility>

#include <kiln/flow.hpp>

#include "flow/checkpoint.hpp"
#include "flow/npy.hpp"
#include "flow/outputs.hpp"
#include "flow/schedule.hpp"
#include "flow/series.hpp"
#include "runtime/refuse.hpp"
#include "runtime/stopwatch.hpp"

namespace kiln::flow {
namespace {

constexpr double report_seconds = 0.1;
// A check reads all cells once, which is half the work of a step.
constexpr std::int64_t least_steps_between_checks = 200;

/// Runs `action`. An Error that starts with a key of the case gains the place where that is written.
template <class Action> auto with_places(const Case& flow, const Action& action) try {
    return action();
} catch (const Error& error) {
    const std::string_view message = error.what();
    std::string key(message.substr(0, message.find(':')));
    while (!flow.places.contains(key) && key.find_last_of(".[") != std::string::npos)
        key.erase(key.find_last_of(".["));
    if (!flow.places.contains(key)) throw;
    throw Error(error.kind(), fmt::format("{}: {}", flow.places.at(key), message));
}

template <class T>
Field upload(const Engine& engine, const std::string& name, const FieldShape& shape, std::vector<T> values) {
    Field field = engine.field<T>(name, shape);
    engine.copy(Field(name, shape, values.data(), std::ssize(values)), field);
    return field;
}

Field load(const Engine& engine, const ArrayFile& array, const std::vector<std::int64_t>& size) try {
    std::vector<std::int64_t> shape(size.rbegin(), size.rend());
    if (array.is_vector) shape.insert(shape.begin(), std::ssize(size));
    std::vector<double> values = read_npy(array.path, shape).values;
    if (!array.is_region)
        return upload(engine, array.field, {size, array.is_vector ? std::ssize(size) : 1}, std::move(values));
    std::vector<std::uint8_t> is_inside(values.size());
    std::ranges::transform(values, is_inside.begin(), [](double value) { return value != 0; });
    return upload(engine, array.field, {size}, std::move(is_inside));
} catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{}: {}", array.key, error.what()));
}

LatticeOptions with_arrays(const Engine& engine, const Case& flow) {
    LatticeOptions options = flow.lattice;
    if (!options.fields) options.fields.emplace(engine);
    for (const ArrayFile& array : flow.arrays) options.fields->add(load(engine, array, options.size));
    return options;
}

/// Everything that a run samples and writes.
class Recorder {
public:
    Recorder(const Engine& engine, Lattice& lattice, const Case& flow)
        : lattice_(lattice), case_(flow), averages_(engine, lattice, flow),
          outputs_(lattice, flow, averages_) {
        for (const auto& field : flow.fields) static_cast<void>(FieldText(flow, lattice, field.first));
        for (std::size_t n = 0; n < flow.series.size(); ++n) series_.emplace_back(lattice, flow, n);
        if (flow.checkpoints) checkpoint_.emplace(engine, lattice, flow, *flow.checkpoints, averages_);
    }

    /// A resumed run writes the results of its first step again, but has them in its averages already.
    std::int64_t begin(bool resumes) {
        const bool has_state = resumes && checkpoint_ && checkpoint_->read();
        if (!resumes && checkpoint_) checkpoint_->write(lattice_.time() > 0);
        outputs_.begin(has_state);
        for (SeriesWriter& series : series_) series.begin(has_state);
        return record(!has_state);
    }

    /// What is due at the lattice's step. It returns how many files that makes.
    std::int64_t record(bool samples = true) {
        outputs_.check();
        if (outputs_.is_any_due() || lattice_.time() == case_.steps ||
            lattice_.time() - checked_ >= least_steps_between_checks)
            check();
        if (samples) averages_.sample();
        for (SeriesWriter& series : series_) series.write();
        return outputs_.write();
    }

    /// All results so far are on the disk before a checkpoint says that they are.
    void save() {
        if (!checkpoint_) return;
        check();
        outputs_.finish(true);
        for (const SeriesWriter& series : series_) make_durable(series.path());
        checkpoint_->write(true);
    }

    std::vector<std::vector<Summary>> finish() {
        outputs_.finish(false);
        std::vector<std::vector<Summary>> summaries(series_.size());
        std::ranges::transform(series_, summaries.begin(), &SeriesWriter::summarise);
        return summaries;
    }

private:
    void check() {
        if (std::exchange(checked_, lattice_.time()) != lattice_.time()) lattice_.check();
    }

    Lattice& lattice_;
    const Case& case_;
    Averages averages_;
    OutputWriter outputs_;
    std::vector<SeriesWriter> series_;
    std::optional<Checkpoint> checkpoint_;
    std::int64_t checked_ = -1;
};

} // namespace

void check_files(const Case& flow, const RunOptions& options) {
    const std::vector<std::filesystem::path> files = with_places(flow, [&] { return planned_files(flow); });
    std::error_code missing;
    if (options.resume) {
        if (!flow.checkpoints) refuse("the case has no [checkpoint] to resume from");
        const std::filesystem::path path = flow.directory / flow.checkpoints->file;
        if (!std::filesystem::exists(path, missing))
            refuse("there is no checkpoint {} to resume from", path.string());
    } else if (!options.overwrite) {
        const auto found = std::ranges::find_if(
            files, [&](const auto& file) { return std::filesystem::is_regular_file(file, missing); });
        if (found != files.end())
            refuse(
                "{} exists already; move it away, or ask to replace the earlier results with --overwrite{}",
                found->string(), flow.checkpoints ? " or to go on with --resume" : "");
    }
}

Lattice make_lattice(const Engine& engine, const Case& flow) {
    return with_places(flow, [&] {
        planned_files(flow);
        Lattice lattice(engine, with_arrays(engine, flow));
        for (const ArrayFile& array : flow.arrays) {
            if (!array.is_region || !lattice.has_moving_geometry()) lattice.fields().remove(array.field);
        }
        if (lattice.fluid_cell_count() == 0)
            refuse("boundary: every cell is solid; 'where' says which cells are, and not where the fluid is");
        return lattice;
    });
}

std::string emit(Listing listing, const Engine& engine, const Case& flow, const LatticeKernel& kernel) {
    return with_places(flow,
                       [&] { return Lattice::emit(listing, engine, with_arrays(engine, flow), kernel); });
}

Progress run(const Engine& engine, Lattice& lattice, const Case& flow,
             const std::function<void(const Progress&)>& report, const RunOptions& options) {
    check_files(flow, options);
    if (lattice.time() > flow.steps)
        refuse("the lattice is at step {}, which is past the case's last, {}", lattice.time(), flow.steps);
    const auto recorder =
        with_places(flow, [&] { return std::make_unique<Recorder>(engine, lattice, flow); });
    lattice.prepare();
    Progress progress{.files = recorder->begin(options.resume)};
    const std::int64_t start = progress.step = lattice.time();

    // Batches are whole passes, so that where passes end does not depend on the clock.
    const std::int64_t pass = lattice.steps_a_pass();
    std::int64_t batch = pass;
    for (bool is_stopped = false; progress.step < flow.steps && !is_stopped;) {
        const std::int64_t steps = std::min(batch, next_stop(flow, progress.step) - progress.step);
        const Stopwatch watch;
        lattice.step(steps);
        engine.synchronize();
        const double seconds = watch.seconds();
        if (steps == batch)
            batch = std::clamp<std::int64_t>(
                static_cast<std::int64_t>(static_cast<double>(steps) * report_seconds / seconds) / pass *
                    pass,
                pass, 16 * batch);

        progress.step += steps;
        progress.stepping_seconds += seconds;
        progress.mlups = static_cast<double>(lattice.cell_count()) *
                         static_cast<double>(progress.step - start) / progress.stepping_seconds / 1e6;
        progress.files += recorder->record();
        is_stopped = options.stop != nullptr && *options.stop;
        if (is_stopped || (flow.checkpoints && is_due(flow, flow.checkpoints->every, progress.step)))
            recorder->save();
        if (report) report(progress);
    }
    progress.summaries = recorder->finish();
    return progress;
}

} // namespace kiln::flow
