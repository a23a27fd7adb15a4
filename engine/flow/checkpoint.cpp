#include "flow/checkpoint.hpp"

#include <algorithm>
#include <cmath>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "flow/files.hpp"
#include "flow/hdf5.hpp"
#include "runtime/refuse.hpp"

namespace kiln::flow {
namespace {

using hdf5::File;
using hdf5::Node;
using Integers = std::vector<std::int64_t>;
using Hashes = std::vector<std::uint64_t>;

constexpr std::int64_t format_version = 1;
constexpr std::int64_t part_cells = 1 << 17;

/// What differs between a sound checkpoint and the case.
struct Mismatch : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A hash of each row of a table that comes in parts.
class RowHashes {
public:
    explicit RowHashes(std::size_t rows) : states_(rows) {
        for (XXH3_state_t& state : states_) XXH3_64bits_reset(&state);
    }
    void add(std::span<const double> part) {
        const std::size_t count = part.size() / states_.size();
        for (std::size_t row = 0; row < states_.size(); ++row)
            XXH3_64bits_update(&states_[row], &part[row * count], count * sizeof(double));
    }
    [[nodiscard]] Hashes digests() const {
        Hashes all;
        for (const XXH3_state_t& state : states_) all.push_back(XXH3_64bits_digest(&state));
        return all;
    }

private:
    std::vector<XXH3_state_t> states_;
};

template <class Visit> void for_parts(std::int64_t cells, const Visit& visit) {
    for (std::int64_t first = 0; first < cells; first += part_cells)
        visit(first, std::min(part_cells, cells - first));
}

hsize_t extent(std::int64_t count) { return static_cast<hsize_t>(count); }

/// What a state has no meaning without.
std::vector<std::pair<std::string, std::vector<double>>> identity_of(const LatticeOptions& options) {
    std::vector<double> velocities;
    std::vector<double> weights;
    for (int q = 0; q < options.descriptor.size(); ++q) {
        std::ranges::copy(options.descriptor.velocity(q), std::back_inserter(velocities));
        weights.push_back(options.descriptor.weight(q));
    }
    const auto reals = [](const auto& values) { return std::vector<double>(values.begin(), values.end()); };
    const Units& units = options.units;
    return {{"directions", {static_cast<double>(weights.size())}},
            {"velocities", velocities},
            {"weights", weights},
            {"size", reals(options.size)},
            {"periodic", reals(options.periodic)},
            {"precision", {std::array{64.0, 32.0, 16.0}[static_cast<std::size_t>(options.precision)]}},
            {"cell_length", {units.length}},
            {"step_time", {units.time}},
            {"rest_density", {units.density}},
            {"origin", reals(units.origin)},
            {"scalars", {options.scalar ? 1.0 : 0.0}},
            {"scalar_reference", {options.scalar ? options.scalar->reference : 0}}};
}

Hashes hash_of_solids(const Lattice& lattice) {
    const Functor solid = lattice.make_functor("solid");
    RowHashes hashes(1);
    for_parts(lattice.cell_count(), [&](std::int64_t first, std::int64_t count) {
        hashes.add(solid.values(Cells::range(first, count)));
    });
    return hashes.digests();
}

Functor reader_of(const Lattice& lattice, const Averages::Sum& sum) {
    std::vector<std::string> components;
    while (std::ssize(components) < sum.values.components())
        components.push_back(fmt::format("{}.{}", sum.key, components.size()));
    return lattice.make_functor(fmt::format("[{}]", fmt::join(components, ", ")));
}

/// `part` gives the values of some cells, row by row.
template <class Part>
void write_table(const Node& group, const std::string& name, hid_t type, std::int64_t rows,
                 std::int64_t cells, const Part& part) {
    const Node table = group.add_dataset(name, type, {extent(rows), extent(cells)});
    RowHashes hashes(rows);
    for_parts(cells, [&](std::int64_t first, std::int64_t count) {
        const std::vector<double> values = part(first, count);
        hashes.add(values);
        table.write({0, extent(first)}, {extent(rows), extent(count)}, values.data());
    });
    table.set("xxh3", hashes.digests());
}

template <class Take>
void read_table(const Node& group, const std::string& name, std::int64_t rows, std::int64_t cells,
                const Take& take) {
    const Node table = group.child(name);
    if (table.shape() != hdf5::Shape{extent(rows), extent(cells)})
        throw Mismatch(fmt::format(
            "'{}' has the shape {}, and the case needs {} x {}; a scalar and absorbing outlets add rows",
            name, fmt::join(table.shape(), " x "), rows, cells));
    RowHashes hashes(rows);
    for_parts(cells, [&](std::int64_t first, std::int64_t count) {
        std::vector<double> values(rows * count);
        table.read({0, extent(first)}, {extent(rows), extent(count)}, values.data());
        hashes.add(values);
        take(first, count, values);
    });
    if (table.get<std::uint64_t>("xxh3") != hashes.digests()) refuse("the checksum of '{}' is wrong", name);
}

void check_identity(const Node& root, const LatticeOptions& options) {
    if (!root.has_attribute("kiln_checkpoint")) throw Mismatch{"it is an HDF5 file, but no checkpoint"};
    if (const std::int64_t version = root.get<std::int64_t>("kiln_checkpoint").at(0);
        version != format_version)
        throw Mismatch{
            fmt::format("its format has the version {}, and this Kiln reads {}", version, format_version)};
    for (const auto& [name, wanted] : identity_of(options)) {
        const std::vector<double> found = root.get<double>(name);
        const auto is_near = [](double a, double b) { return std::fabs(a - b) <= 1e-12 * std::fabs(a); };
        if (!std::ranges::equal(found, wanted, is_near))
            throw Mismatch{fmt::format("it has {} = {:.200}, and the case {}", name,
                                       fmt::format("{}", fmt::join(found, ", ")), fmt::join(wanted, ", "))};
    }
}

} // namespace

void Checkpoint::write(bool with_state) const {
    const std::string target = with_directories(std::filesystem::weakly_canonical(path_));
    const std::string partial = target + ".partial";
    const std::int64_t cells = with_state ? lattice_.cell_count() : 0;
    const std::int64_t rows = lattice_.populations().components();
    const bool is_double = case_.lattice.precision == Precision::f64;
    std::int64_t bytes = rows * cells * (is_double ? 8 : 4);
    for (const Averages::Sum& sum : averages_.sums()) bytes += sum.values.components() * cells * 8;
    try {
        const File file(partial, File::Mode::create_checked, bytes);
        const Node& root = file.root();
        root.set("kiln_checkpoint", Integers{format_version});
        root.set("step", Integers{lattice_.time()});
        for (const auto& [name, values] : identity_of(case_.lattice)) root.set(name, values);
        if (with_state) {
            root.set("solids_xxh3", hash_of_solids(lattice_));
            write_table(root, "populations", is_double ? H5T_IEEE_F64LE : H5T_IEEE_F32LE, rows, cells,
                        [&](std::int64_t first, std::int64_t count) {
                            return lattice_.state(Cells::range(first, count));
                        });
            const Node sums = root.add_group("sums");
            for (const Averages::Sum& sum : averages_.sums()) {
                const Functor reader = reader_of(lattice_, sum);
                write_table(sums, sum.key, H5T_IEEE_F64LE, sum.values.components(), cells,
                            [&](std::int64_t first, std::int64_t count) {
                                return reader.values(Cells::range(first, count));
                            });
            }
        }
        file.flush();
    } catch (const Error& error) {
        std::error_code ignored;
        std::filesystem::remove(partial, ignored);
        throw Error(error.kind(),
                    fmt::format("cannot write the checkpoint {}: {}; any earlier one is as it was",
                                path_.string(), error.what()));
    }
    make_durable(partial);
    std::error_code error;
    std::filesystem::rename(partial, target, error);
    if (error) refuse("cannot write the checkpoint {}: {}", path_.string(), error.message());
    make_durable(std::filesystem::path(target).parent_path());
}

bool Checkpoint::read() const try {
    const File file(path_, File::Mode::read);
    const Node& root = file.root();
    check_identity(root, case_.lattice);
    const std::int64_t step = root.get<std::int64_t>("step").at(0);
    if (step == 0 && !root.has("populations")) return false;
    if (step > case_.steps)
        throw Mismatch{fmt::format("it is at step {}, which is past the case's last, {}", step, case_.steps)};
    lattice_.set_time(step);
    if (root.get<std::uint64_t>("solids_xxh3") != hash_of_solids(lattice_))
        throw Mismatch{"other cells were solid"};
    const std::int64_t cells = lattice_.cell_count();
    read_table(root, "populations", lattice_.populations().components(), cells,
               [&](std::int64_t first, std::int64_t count, std::span<const double> values) {
                   lattice_.set_state(Cells::range(first, count), values);
               });
    for (const Averages::Sum& sum : averages_.sums()) {
        if (sum.schedule.from > step) continue;
        if (!root.child("sums").has(sum.key))
            throw Mismatch{
                fmt::format("it lacks the average {}; let that start after step {}", sum.key, step)};
        const Field host = engine_.field<double>(sum.key, sum.values.shape(), Memory::host);
        read_table(root.child("sums"), sum.key, sum.values.components(), cells,
                   [&](std::int64_t first, std::int64_t count, std::span<const double> values) {
                       for (std::int64_t row = 0; row < sum.values.components(); ++row)
                           std::copy_n(&values[row * count], count,
                                       static_cast<double*>(host.column(row)) + first);
                   });
        engine_.copy(host, sum.values);
    }
    return true;
} catch (const Mismatch& mismatch) {
    refuse("the checkpoint {} does not fit the case: {}", path_.string(), mismatch.what());
} catch (const Error& error) {
    if (error.kind() != Error::Kind::argument) throw;
    refuse("the checkpoint {} is damaged: {}", path_.string(), error.what());
}

} // namespace kiln::flow
