#include <algorithm>
#include <cmath>

#include <kiln/flow.hpp>

#include "flow/document.hpp"
#include "flow/outputs.hpp"
#include "runtime/suggest.hpp"

namespace kiln::flow {
namespace {

constexpr std::size_t max_constants = 256;

template <class Read> auto each(const std::vector<Entry>& entries, const Read& read) {
    std::vector<std::invoke_result_t<Read, const Entry&>> values;
    std::ranges::transform(entries, std::back_inserter(values), read);
    return values;
}

/// Gives the entry's place to what `action` throws.
template <class Action> auto within(const Entry& entry, const Action& action) try {
    return action();
} catch (const Error& error) {
    entry.fail("{}", error.what());
}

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

class Reader {
public:
    Reader(const Entry& root, std::filesystem::path directory) : root_(root) {
        case_.directory = std::move(directory);
    }

    Case read() && {
        root_.allow({"constants", "lattice", "fluid", "initial", "boundary", "run", "output"});
        if (const auto constants = root_.find("constants")) read_constants(*constants);
        read_lattice(root_.at("lattice"));
        read_fluid(root_.at("fluid"));
        if (const auto initial = root_.find("initial")) read_initial(*initial);
        if (const auto boundaries = root_.find("boundary")) {
            for (const Entry& boundary : boundaries->one_or_more()) read_boundary(boundary);
        }
        root_.at("run").allow({"steps"});
        case_.steps = whole_number(root_.at("run").at("steps"), 0);
        if (const auto outputs = root_.find("output"))
            case_.outputs = each(outputs->one_or_more(), [&](const Entry& entry) { return output(entry); });
        return std::move(case_);
    }

private:
    LatticeOptions& options() { return case_.lattice; }

    /// A number, or a formula of the constants.
    double value(const Entry& entry) {
        if (!entry.is_text()) return entry.number();
        return within(entry, [&] { return arithmetic_.formula(entry.text(), {}, options().constants)(); });
    }

    std::int64_t whole_number(const Entry& entry, std::int64_t least) {
        if (!entry.is_text()) return entry.integer(least);
        const double number = value(entry);
        const bool is_whole = std::fabs(number - std::round(number)) <= 1e-12 * number;
        if (!is_whole || number < static_cast<double>(least) || number > 0x1p53)
            entry.fail("it must be a whole number from {} to 2^53, not {}", least, number);
        return std::llround(number);
    }

    /// A table has no order, so each round reads the constants that use only those read before.
    void read_constants(const Entry& table) {
        std::vector<std::string> open = table.keys();
        if (open.size() > max_constants)
            table.fail("there may be {} constants, not {}", max_constants, open.size());
        for (const std::string& name : open) {
            if (!is_variable_name(name) || name == "pi")
                table.at(name).fail("it is built in or is no name, and cannot name a constant");
        }
        while (!open.empty()) {
            std::vector<Constant> round;
            for (const std::string& name : open) {
                const Entry entry = table.at(name);
                if (!entry.is_text()) {
                    round.push_back({name, entry.number()});
                    continue;
                }
                const Formula formula = within(
                    entry, [&] { return arithmetic_.formula(entry.text(), open, options().constants); });
                if (formula.output_count() != 1)
                    entry.fail("the formula has {} results, but one is needed", formula.output_count());
                if (std::ranges::any_of(open, [&](const std::string& other) { return formula.uses(other); }))
                    continue;
                within(entry, [&] {
                    formula.at(std::vector<Number>(open.size()),
                               {&round.emplace_back(Constant{name, 0}).value, 1});
                });
            }
            if (round.empty())
                table.at(open.front()).fail("the constants {} go round in a circle", fmt::join(open, ", "));
            for (const Constant& constant : round)
                std::erase(open, options().constants.emplace_back(constant).name);
        }
    }

    Descriptor descriptor(const Entry& entry) {
        constexpr std::array<std::string_view, 6> names{"D2Q5", "D2Q9", "D3Q7", "D3Q15", "D3Q19", "D3Q27"};
        if (!entry.is_table()) return names[entry.choice(names)];
        entry.allow({"velocities", "weights", "isotropy"});
        const auto component = [](const Entry& item) {
            return static_cast<int>(std::min<std::int64_t>(item.integer(-1), 1000));
        };
        const auto velocities = each(entry.at("velocities").items(),
                                     [&](const Entry& item) { return each(item.items(), component); });
        const auto weights =
            each(entry.at("weights").items(), [&](const Entry& item) { return value(item); });
        const std::optional<Entry> isotropy = entry.find("isotropy");
        const int order = isotropy ? component(*isotropy) : 4;
        return within(entry, [&] { return Descriptor(velocities, weights, order); });
    }

    void read_lattice(const Entry& table) {
        table.allow({"descriptor", "size", "periodic", "precision", "streaming"});
        options().descriptor = descriptor(table.at("descriptor"));
        options().size =
            each(table.at("size").items(), [&](const Entry& item) { return whole_number(item, 1); });
        if (const auto periodic = table.find("periodic")) {
            for (const Entry& axis : periodic->one_or_more())
                options().periodic[axis.choice({"x", "y", "z"})] = true;
        }
        if (const auto precision = table.find("precision"))
            options().precision = static_cast<Precision>(precision->choice({"f64", "f32", "f16"}));
        if (const auto streaming = table.find("streaming"))
            options().streaming =
                static_cast<Streaming>(streaming->choice({"auto", "aa", "ab", "multistep"}));
    }

    void read_fluid(const Entry& table) {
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

    /// The name of the field that will hold the file.
    std::string add_array(const Entry& entry, bool is_vector, bool is_region) {
        entry.allow({"file"});
        const std::string field = fmt::format("file.{}.values", case_.arrays.size());
        case_.arrays.push_back(
            {entry.key(), field, case_.directory / entry.at("file").text(), is_vector, is_region});
        return field;
    }

    Expression expression_or_array(const Entry& entry, bool is_region = false) {
        return entry.is_table() ? add_array(entry, false, is_region) : expression(entry);
    }

    void read_initial(const Entry& table) {
        table.allow({"density", "velocity"});
        InitialState& initial = options().initial;
        if (const auto density = table.find("density")) initial.density = expression_or_array(*density);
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

    void read_boundary(const Entry& table) {
        table.allow({"type", "face", "where", "velocity", "density"});
        Boundary boundary{static_cast<Boundary::Type>(table.at("type").choice({"wall", "inlet", "outlet"})),
                          {},
                          {},
                          vector_at(table, "velocity"),
                          expression_at(table, "density")};
        if (const auto face = table.find("face")) boundary.face = static_cast<Face>(face->choice(face_names));
        if (const auto where = table.find("where")) boundary.where = expression_or_array(*where, true);
        options().boundaries.push_back(std::move(boundary));
    }

    Output output(const Entry& table) {
        table.allow({"fields", "file", "every", "slice"});
        Output result{
            each(table.at("fields").one_or_more(),
                 [](const Entry& item) { return std::string(output_fields[item.choice(output_fields)]); }),
            table.at("file").text()};
        if (const auto every = table.find("every")) result.every = whole_number(*every, 1);
        if (const auto slice = table.find("slice")) {
            slice->allow({"x", "y", "z"});
            const std::vector<std::string> axes = slice->keys();
            if (axes.size() != 1) slice->fail("give one axis and an index, as in {{ z = 10 }}");
            result.slice = {axes[0][0] - 'x', whole_number(slice->at(axes[0]), 0)};
        }
        return result;
    }

    const Entry& root_;
    Engine arithmetic_{{.backend = Backend::host, .mode = Mode::interpret, .cache = {}}};
    Case case_{{.descriptor = "D2Q9", .size = {}}};
};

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

Case read_case(const std::filesystem::path& file, const std::vector<std::string>& settings) {
    toml::table document = parse_document(file);
    const toml::table original = document;
    for (const std::string& setting : settings) {
        // The two say the same thing, so one replaces the other.
        const std::string key = setting.substr(0, setting.find_first_of(" ="));
        if (key == "fluid.omega" || key == "fluid.viscosity") {
            for (const char* const removal : {"fluid.omega=", "fluid.viscosity="})
                apply_setting(document, removal);
        }
        apply_setting(document, setting);
    }
    Entry::Places places;
    const Entry root(document, "", file, places);
    Case result = Reader(root, file.parent_path()).read();
    refuse_idle_constants(root, original, document);
    result.places = std::move(places);
    return result;
}

} // namespace kiln::flow
