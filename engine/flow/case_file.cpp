#include <algorithm>
#include <cmath>
#include <numeric>

#include "flow/case_reader.hpp"
#include "flow/npy.hpp"
#include "flow/stl.hpp"
#include "runtime/suggest.hpp"

namespace kiln::flow {
namespace {

Expression expression(const Entry& entry) {
    return entry.is_text() ? Expression(entry.text()) : entry.number();
}

std::optional<Expression> expression_at(const Entry& table, std::string_view key) {
    const std::optional<Entry> entry = table.find(key);
    return entry ? std::optional(expression(*entry)) : std::nullopt;
}

std::vector<Expression> vector_at(const Entry& table, std::string_view key) {
    const std::optional<Entry> entry = table.find(key);
    return entry ? each(entry->items(), expression) : std::vector<Expression>();
}

/// A constant that a setting adds and that nothing uses is a misspelt one.
void refuse_idle_constants(const Entry& root, const toml::table& original, const toml::table& document) {
    const std::optional<Entry> constants = root.find("constants");
    if (!constants) return;
    const std::vector<std::string> names = constants->keys();
    std::vector<std::string_view> given;
    std::ranges::copy_if(names, std::back_inserter(given), [&](const std::string& name) {
        return static_cast<bool>(original["constants"][name]);
    });
    for (const std::string& name : names) {
        if (std::ranges::count(given, name) == 0 && !mentions(document, name))
            constants->at(name).fail("the case has no such constant, and no formula uses it{}",
                                     suggest(name, given));
    }
}

} // namespace

Case CaseReader::read() && {
    root_.allow({"constants", "units", "lattice", "fluid", "scalar", "initial", "boundary", "sponge", "run",
                 "fields", "output", "series", "checkpoint"});
    if (const auto constants = root_.find("constants")) read_constants(*constants);
    read_lattice(root_.at("lattice"));
    const std::optional<Entry> units = root_.find("units");
    if (!units || root_.find("fluid")) read_fluid(root_.at("fluid"));
    if (units) read_units(*units);
    if (const auto scalar = root_.find("scalar")) read_scalar(*scalar);
    if (const auto initial = root_.find("initial")) read_initial(*initial);
    for (const Entry& boundary : tables("boundary")) read_boundary(boundary);
    options().sponges = each(tables("sponge"), [&](const Entry& table) { return sponge(table); });
    if (units) check_stability(*units);
    read_results();

    return std::move(case_);
}

std::vector<Entry> CaseReader::tables(std::string_view key) const {
    const std::optional<Entry> entry = root_.find(key);
    return entry ? entry->one_or_more() : std::vector<Entry>();
}

Descriptor CaseReader::descriptor(const Entry& entry) {
    constexpr std::array<std::string_view, 6> names{"D2Q5", "D2Q9", "D3Q7", "D3Q15", "D3Q19", "D3Q27"};
    if (!entry.is_table()) return names[entry.choice(names)];
    entry.allow({"velocities", "weights", "isotropy"});
    const auto component = [](const Entry& item) {
        return static_cast<int>(std::min<std::int64_t>(item.integer(-1), 1000));
    };
    const auto velocities = each(entry.at("velocities").items(),
                                 [&](const Entry& item) { return each(item.items(), component); });
    const auto weights = each(entry.at("weights").items(), [&](const Entry& item) { return value(item); });
    const std::optional<Entry> isotropy = entry.find("isotropy");
    const int order = isotropy ? component(*isotropy) : 4;
    return within(entry, [&] { return Descriptor(velocities, weights, order); });
}

void CaseReader::read_lattice(const Entry& table) {
    table.allow({"descriptor", "size", "periodic", "precision", "streaming"});
    options().descriptor = descriptor(table.at("descriptor"));
    if (!root_.find("units")) {
        options().size =
            each(table.at("size").items(), [&](const Entry& item) { return whole_number(item, 1); });
    } else if (const auto size = table.find("size")) {
        size->fail("with [units], units.size and units.resolution set it");
    }
    if (const auto periodic = table.find("periodic")) {
        for (const Entry& axis : periodic->one_or_more())
            options().periodic[axis.choice({"x", "y", "z"})] = true;
    }
    if (const auto precision = table.find("precision"))
        options().precision = static_cast<Precision>(precision->choice({"f64", "f32", "f16"}));
    if (const auto streaming = table.find("streaming"))
        options().streaming = static_cast<Streaming>(streaming->choice({"auto", "aa", "ab", "multistep"}));
}

void CaseReader::read_fluid(const Entry& table) {
    table.allow({"collision", "omega", "viscosity", "omega_odd", "smagorinsky", "force"});
    Fluid& fluid = options().fluid = {Collision::bgk,
                                      expression_at(table, "omega"),
                                      expression_at(table, "viscosity"),
                                      expression_at(table, "omega_odd"),
                                      expression_at(table, "smagorinsky"),
                                      vector_at(table, "force")};
    const std::optional<Entry> collision = table.find("collision");
    if (collision && collision->is_table()) {
        collision->allow({"formula"});
        fluid.collision = collision->at("formula").text();
    } else if (collision) {
        fluid.collision = static_cast<Collision>(collision->choice(collision_names));
    }
}

// Returns the name of the field that will hold the file.
std::string CaseReader::add_array(const Entry& entry, bool is_vector, bool is_region) {
    entry.allow({"file"});
    const std::string field = fmt::format("file.{}.values", case_.arrays.size());
    case_.arrays.push_back(
        {entry.key(), field, case_.directory / entry.at("file").text(), is_vector, is_region});
    return field;
}

Expression CaseReader::expression_or_array(const Entry& entry, bool is_region) {
    return entry.is_table() ? add_array(entry, false, is_region) : expression(entry);
}

void CaseReader::read_initial(const Entry& table) {
    table.allow({"density", "pressure", "velocity"});
    InitialState& initial = options().initial;
    if (const auto density = table.find("density")) initial.density = expression_or_array(*density);
    if (const auto pressure = table.find("pressure")) initial.pressure = expression_or_array(*pressure);
    const std::optional<Entry> velocity = table.find("velocity");
    if (velocity && velocity->is_table()) {
        const std::string field = add_array(*velocity, true, false);
        for (int axis = 0; axis < options().descriptor.dimensions(); ++axis)
            initial.velocity.emplace_back(fmt::format("{}.{}", field, axis));
    } else if (velocity) {
        initial.velocity =
            each(velocity->items(), [&](const Entry& item) { return expression_or_array(item); });
    }
}

void CaseReader::read_scalar(const Entry& table) {
    table.allow({"name", "diffusivity", "initial", "reference", "buoyancy", "source"});
    Scalar scalar{.diffusivity = expression(table.at("diffusivity")),
                  .buoyancy = vector_at(table, "buoyancy"),
                  .source = expression_at(table, "source")};
    if (const auto name = table.find("name")) scalar.name = name->text();
    const std::optional<Entry> initial = table.find("initial");
    if (initial) scalar.initial = expression_or_array(*initial);
    if (const auto reference = table.find("reference")) {
        scalar.reference = value(*reference);
    } else if (initial) {
        scalar.reference = mean_of(*initial);
    }
    options().scalar = std::move(scalar);
}

double CaseReader::mean_of(const Entry& initial) {
    const std::vector<std::int64_t>& size = options().size;
    if (initial.is_table()) {
        const std::vector<double> values =
            within(initial, [&] { return read_npy(case_.arrays.back().path).values; });
        return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    }
    if (!initial.is_text()) return initial.number();
    std::vector<Input> inputs(4, 0.0);
    const Units& units = options().units;
    for (std::size_t axis = 0; axis < std::min<std::size_t>(size.size(), 3); ++axis)
        inputs[axis] =
            Axis{units.origin[axis], units.origin[axis] + units.length * static_cast<double>(size[axis] - 1),
                 std::min<std::int64_t>(size[axis], 32)};
    return within(initial, [&] {
        return arithmetic_.formula(initial.text(), {"x", "y", "z", "t"}, options().constants)
            .reduce(Reduction::mean, inputs)
            .value.real();
    });
}

void CaseReader::read_boundary(const Entry& table) {
    table.allow({"type", "face", "where", "distance", "stl", "velocity", "density", "pressure", "absorbing",
                 "scalar", "flux", "name", "centre", "reference"});
    const std::size_t type = table.at("type").choice({"wall", "inlet", "outlet", "slip", "symmetry"});
    Boundary boundary{.type = std::min(static_cast<Boundary::Type>(type), Boundary::Type::slip),
                      .velocity = vector_at(table, "velocity"),
                      .density = expression_at(table, "density"),
                      .pressure = expression_at(table, "pressure"),
                      .distance = expression_at(table, "distance"),
                      .scalar = expression_at(table, "scalar"),
                      .flux = expression_at(table, "flux")};
    if (const auto face = table.find("face")) boundary.face = static_cast<Face>(face->choice(face_names));
    if (const auto where = table.find("where")) boundary.where = expression_or_array(*where, true);
    if (const auto stl = table.find("stl")) boundary.mesh = mesh(*stl);
    if (const auto absorbing = table.find("absorbing")) boundary.absorbing = absorbing->flag();
    if (table.find("name") || table.find("centre") || table.find("reference")) {
        boundary.name = column_name(table.at("name"));
        read_body(table, boundary.name);
        if (boundary.type != Boundary::Type::wall && !table.find("reference")) bodies_.back().speed.reset();
    }
    options().boundaries.push_back(std::move(boundary));
}

std::shared_ptr<const Mesh> CaseReader::mesh(const Entry& entry) {
    Placement placement;
    bool holds_fluid = false;
    if (entry.is_table()) {
        entry.allow({"file", "scale", "rotate", "translate", "fluid"});
        placement = {positive_or(entry, "scale", 1), point(entry, "rotate", 3), point(entry, "translate", 3)};
        if (const auto side = entry.find("fluid")) holds_fluid = side->choice({"outside", "inside"}) == 1;
    }
    const std::filesystem::path path = case_.directory / (entry.is_table() ? entry.at("file") : entry).text();
    auto read = std::make_shared<Mesh>(within(entry, [&] { return read_stl(path, placement); }));
    read->holds_fluid = holds_fluid;
    return read;
}

void CaseReader::read_body(const Entry& table, const std::string& name) {
    Body& body = bodies_.emplace_back(usual_body_);
    body.name = name;
    body.centre = point(table, "centre", options().size.size());
    const std::optional<Entry> reference = table.find("reference");
    if (!reference) return;
    reference->allow({"speed", "area", "length"});
    if (!body.speed || reference->find("speed")) body.speed = positive(reference->at("speed"));
    if (!root_.find("units") && !reference->find("area") && !reference->find("length"))
        reference->fail("give an area or a length");
    body.length = positive_or(*reference, "length", body.length);
    body.area = positive_or(*reference, "area", std::pow(body.length, options().size.size() - 1));
}

// Along a face, the strength rises with the square of the depth, and sound that comes back has lost 99%.
Sponge CaseReader::sponge(const Entry& table) {
    table.allow({"face", "width", "strength", "velocity", "density", "pressure"});
    Sponge zone{0, each(table.at("velocity").items(), expression), expression_at(table, "density"),
                expression_at(table, "pressure")};
    if (!table.find("face") && !table.find("width")) {
        zone.strength = expression(table.at("strength"));
        return zone;
    }
    const std::size_t face = table.at("face").choice(face_names);
    if (face / 2 >= options().size.size()) table.at("face").fail("the box has no z axis");
    const Units& units = options().units;
    const double width = positive(table.at("width"));
    const double edge =
        units.origin[face / 2] +
        units.length * (face % 2 == 0 ? -0.5 : static_cast<double>(options().size[face / 2]) - 0.5);
    const double peak = positive_or(table, "strength", std::min(0.3, 6 * units.length / width) / units.time);
    zone.strength = fmt::format("{}*max(1 - abs({} - {})/{}, 0)^2", peak, "xyz"[face / 2], edge, width);
    return zone;
}

Case read_case(const std::filesystem::path& file, const std::vector<std::string>& settings) {
    toml::table document = parse_document(file);
    const toml::table original = document;
    for (const std::string& setting : settings) {
        // Each two say the same thing, so one replaces the other.
        const std::string key = setting.substr(0, setting.find_first_of(" ="));
        for (const auto& [one, other] :
             {std::pair{"fluid.omega", "fluid.viscosity"}, {"run.steps", "run.time"}}) {
            if (key == one || key == other)
                apply_setting(document, fmt::format("{}=", key == one ? other : one));
        }
        apply_setting(document, setting);
    }
    Entry::Places places;
    const Entry root(document, "", file, places);
    Case result = CaseReader(root, file.parent_path()).read();
    refuse_idle_constants(root, original, document);
    result.places = std::move(places);
    return result;
}

} // namespace kiln::flow
