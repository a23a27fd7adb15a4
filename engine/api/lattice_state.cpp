#include "api/lattice_state.hpp"

#include "api/lattice_diagnosis.hpp"
#include "api/lattice_readout.hpp"
#include "field/overlap.hpp"
#include "runtime/refuse.hpp"

namespace kiln::detail {
namespace {

using lattice::Phase;

lattice::Model model_of(const LatticeOptions& options, RegistryState& registry) {
    const std::scoped_lock lock(registry.mutex);
    return {options, registry.fields};
}

constexpr Int line_bytes = 128;

Int in_whole_lines(Int elements, Int element_size) {
    return divide_up(elements * element_size, line_bytes) * line_bytes / element_size;
}

Int bytes_of(const Field& field) { return Field::size_for(field.shape()) * size_of(field.element()); }

/// Columns start an odd number of cache lines apart, so that they meet in no cache set.
Layout padded_soa(Int cells, Int element_size) {
    return Layout::soa(in_whole_lines(cells, element_size) | line_bytes / element_size);
}

/// The form of the populations, at an address that is never read.
template <class Real> Field placeholder(const lattice::Model& model, const std::optional<Layout>& layout) {
    const FieldShape shape{model.extents(), model.link_count(),
                           layout.value_or(padded_soa(model.cells, sizeof(Real)))};
    return {"populations", shape, reinterpret_cast<const Real*>(alignof(Real)),
            std::numeric_limits<Int>::max()};
}

void check_storage(const std::vector<Field>& storage, const Field& form, std::size_t count, Memory memory) {
    if (storage.size() != count)
        refuse("storage: this streaming takes {} field{}, not {}", count, count == 1 ? "" : "s",
               storage.size());
    for (const Field& field : storage) {
        if (field.shape().extents != form.shape().extents || field.components() != form.components() ||
            field.element() != form.element())
            refuse("storage: the field '{}' must have the extents [{}], {} components and the lattice's "
                   "precision",
                   field.name(), fmt::join(form.shape().extents, ", "), form.components());
        if (field.memory() != memory || !field.is_writable())
            refuse("storage: the field '{}' must be writable, and in the engine's memory", field.name());
    }
    if (count == 2 && (lattice::own_access(storage[0], 0) != lattice::own_access(storage[1], 0) ||
                       field::overlap(storage[0], storage[1])))
        refuse("storage: the two fields must have the same layout, and must not overlap");
}

std::string in_gibibytes(Int bytes) {
    return fmt::format("{:.2f} GiB", static_cast<double>(bytes) / (1 << 30));
}

} // namespace

LatticeState::LatticeState(const Engine& owner, const LatticeOptions& options)
    : engine(owner), fields(options.fields ? *options.fields : Registry(owner)), registry(fields.state_),
      model(model_of(options, *registry)) {
    if (registry->engine != owner.state_) refuse("fields: the registry belongs to another engine");
    const std::size_t count = model.in_place ? 1 : 2;
    const Field form =
        std::array{placeholder<double>, placeholder<float>,
                   placeholder<ScaledHalf>}[static_cast<std::size_t>(model.precision)](model, options.layout);
    if (!options.storage.empty()) check_storage(options.storage, form, count, backend().memory());
    if (const std::int64_t spare = options.spare_bytes.value_or(0); spare < 0)
        refuse("spare_bytes: it is {}, but must not be negative", spare);
    buffers = options.storage.empty() ? std::vector(count, form) : options.storage;
    shape_ = buffers.front().shape();
    population_bytes_ = std::ssize(buffers) * bytes_of(buffers.front());
}

ir::Extents LatticeState::box() const {
    ir::Extents extents{1, 1, 1, 1};
    std::ranges::copy(model.extents(), extents.begin());
    return extents;
}

void LatticeState::require_memory(Int needed) const {
    // A small lattice is not worth asking the system.
    if (needed <= readout_bytes) return;
    const Int free = std::max<Int>(backend().free_bytes() - readout_bytes, 0);
    if (needed <= free) return;
    throw Error(
        Error::Kind::memory,
        fmt::format(
            "lattice.size: {} cells need {} ({} bytes each), but {} has {} free; at most {} cells fit{}{}",
            model.cells, in_gibibytes(needed), needed / model.cells,
            backend().memory() == Memory::host ? "the host" : "the GPU", in_gibibytes(free),
            free / divide_up(needed, model.cells),
            std::array{", or twice as many in f32", ", or twice as many in f16",
                       ""}[static_cast<std::size_t>(model.precision)],
            !model.in_place && !model.moves ? ", or twice as many with AA streaming" : ""));
}

void LatticeState::allocate(const LatticeOptions& options) {
    require_memory(bytes() - (options.storage.empty() ? 0 : population_bytes_));
    if (options.storage.empty()) allocate_populations({});
    if (model.has_solids) flags_ = engine.field<std::uint8_t>("flags", {model.extents()});
    if (model.has_curves)
        kept_.emplace(lattice::curves_field,
                      engine.field<std::uint8_t>(lattice::curves_field, {model.extents(), model.link_count(),
                                                                         padded_soa(model.cells, 1)}));
    alarm_.emplace(backend(), std::span<const Unsigned>(std::array<Unsigned, 2>{no_failure, 0}));
}

void LatticeState::allocate_populations(const Way& way) {
    const Element element = buffers.front().element();
    const Int planes = box()[way.pass.plane_axis()];
    const bool overlaps = way.spare_planes > 0 && way.spare_planes < planes;
    const Int plane_cells = model.cells / planes;
    const Int shift = in_whole_lines(way.spare_planes * plane_cells, size_of(element));
    FieldShape shape = shape_;
    if (overlaps)
        shape.layout = padded_soa(model.cells + shift + way.pass.depth * plane_cells, size_of(element));

    buffers.clear();
    do buffers.push_back(engine.field("populations", shape, element));
    while (buffers.size() == 1 && (!model.in_place || way.spare_planes == planes));
    population_bytes_ = std::ssize(buffers) * bytes_of(buffers.front());
    spare_planes_ = way.spare_planes;
    if (!overlaps) return;
    std::vector<void*> columns(shape.components);
    for (Int q = 0; q < shape.components; ++q)
        columns[q] = static_cast<std::byte*>(buffers[0].column(q)) + shift * size_of(element);
    buffers.push_back(buffers[0].with_columns(std::move(columns)));
}

void LatticeState::start(const LatticeOptions& options) {
    allocate(options);
    place_meshes(options);
    if (model.has_solids) mark_geometry({});
    backend().synchronize({});
    if (!model.moves) kept_.erase(lattice::meshes_field);
    // Kiln's own memory starts at rest, which is what solid cells hold.
    if (model.has_solids && !options.storage.empty()) {
        CellKernel rest{lattice::rest_solids};
        Bound bound = bind(rest, Phase::at_home);
        launch(bound, all(), {});
        backend().synchronize({});
    }
    choose_pass(options);
    initialise();
}

void LatticeState::initialise() {
    CellKernel kernel{lattice::initialise};
    Bound bound = bind(kernel, Phase::at_home);
    launch(bound, all(), {});
    if (const auto alarm = take_alarm({})) refuse("{}", explain_start(*this, alarm->site));
}

void LatticeState::cover(const Span& cells) {
    if (cells.count > model.cells - covered_)
        refuse("{} cells would stream in step {}, but the lattice has {}; call advance() between steps",
               covered_ + cells.count, time, model.cells);
    covered_ += cells.count;
}

Int LatticeState::fluid_cells(Stream stream) {
    if (!model.has_solids) return model.cells;
    if (!fluid_cells_) {
        CellKernel count{
            lattice::over_fluid([](lattice::Cell&) { return std::vector<lattice::Quantity>(); }, 0)};
        Bound bound = bind(count, resting_phase());
        fluid_cells_ = static_cast<Int>(
            reduce_packed(*this, bound, all(), Reduction::sum, time, stream).back().value.real());
    }
    return *fluid_cells_;
}

void LatticeState::advance(Stream stream) {
    if (covered_ < model.cells && covered_ < fluid_cells(stream))
        refuse("only {} of the {} fluid cells have streamed in step {}", covered_, fluid_cells(stream), time);
    if (model.moves) prepare();
    covered_ = 0;
    end_step(stream);
}

void LatticeState::refuse_capture(Stream stream) const {
    if (backend().is_capturing(stream))
        refuse("the stream is being captured, but a graph cannot hold a lattice's work: its time would stand "
               "still in each replay");
}

void LatticeState::require_whole_step() const {
    if (covered_ > 0) refuse("step {} is under way; end it with advance()", time);
}

std::optional<LatticeState::Alarm> LatticeState::take_alarm(Stream stream) {
    Unsigned word = no_failure;
    if (alarm_) backend().copy(&word, alarm_->data(), sizeof word, stream);
    if (!alarm_ || word == no_failure) return std::nullopt;
    backend().copy(alarm_->data(), &no_failure, sizeof no_failure, stream);
    return Alarm{static_cast<Int>(word / model.cells), static_cast<Int>(word % model.cells)};
}

void LatticeState::check(Stream stream) {
    require_whole_step();
    Bound bound = bind(inspect_, resting_phase());
    launch(bound, all(), stream);
    if (const auto alarm = take_alarm(stream))
        throw Error(Error::Kind::diverged, explain_divergence(*this, *alarm));
}

} // namespace kiln::detail
