#include <algorithm>

#include <kiln/flow.hpp>

#include "flow/npy.hpp"
#include "flow/outputs.hpp"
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

} // namespace

Lattice make_lattice(const Engine& engine, const Case& flow) {
    return with_places(flow, [&] {
        check_outputs(flow);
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
             const std::function<void(const Progress&)>& report) {
    with_places(flow, [&] { check_outputs(flow); });
    const std::int64_t start = lattice.time();
    if (start > flow.steps)
        refuse("the lattice is at step {}, which is past the case's last, {}", start, flow.steps);
    const OutputWriter writer(lattice, flow);
    lattice.prepare();

    Progress progress{start};
    std::int64_t checked = start;
    const std::int64_t pass = lattice.steps_a_pass();
    std::int64_t batch = pass;
    do {
        const std::int64_t stop = writer.next_step(progress.step);
        const std::int64_t steps = std::min(batch, stop - progress.step);
        const Stopwatch watch;
        lattice.step(steps);
        progress.step += steps;
        if (progress.step == stop || progress.step - checked >= least_steps_between_checks) {
            lattice.check();
            checked = progress.step;
        }
        engine.synchronize();
        const double seconds = watch.seconds();
        if (steps == batch)
            batch = std::clamp<std::int64_t>(
                static_cast<std::int64_t>(static_cast<double>(steps) * report_seconds / seconds) / pass *
                    pass,
                pass, 16 * batch);

        progress.stepping_seconds += seconds;
        progress.mlups = static_cast<double>(lattice.cell_count()) *
                         static_cast<double>(progress.step - start) / progress.stepping_seconds / 1e6;
        if (progress.step == stop) progress.files += writer.write();
        if (report) report(progress);
    } while (progress.step < flow.steps);
    return progress;
}

} // namespace kiln::flow
