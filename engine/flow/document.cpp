#include "flow/document.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>
#include <sstream>

#include "flow/text.hpp"
#include "runtime/read_file.hpp"
#include "runtime/suggest.hpp"

namespace kiln::flow {
namespace {

constexpr std::size_t max_document_bytes = std::size_t{4} << 20;
// toml++ recurses once for each part of a dotted key, and sets no limit.
constexpr std::size_t max_key_parts = 64;
constexpr std::string_view setting_place = "--set";

std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return result;
}

/// No key has more parts than a line has dots before it first has a character that ends a key.
bool has_deep_key(std::string_view text) {
    std::size_t dots = 0;
    return std::ranges::any_of(text, [&](char c) {
        dots = std::string_view("\n=,()+*/<>^").find(c) != std::string_view::npos ? 0
                                                                                  : dots + (c == '.' ? 1 : 0);
        return dots > 16 * max_key_parts;
    });
}

/// The likely cause of a line that is not TOML.
std::string_view hint_for(std::string_view line) {
    if (line.find("\u00a0") != std::string_view::npos) return "; the line has a no-break space";
    for (std::size_t at = 1; at + 1 < line.size(); ++at) {
        if (line[at] == ',' && std::isdigit(line[at - 1] & 0xff) != 0 &&
            std::isdigit(line[at + 1] & 0xff) != 0)
            return "; decimals take a '.'";
    }
    if (line.find('=') != std::string_view::npos) return "";
    return trimmed(line).starts_with('[') ? "" : "; a title or a comment starts with '#'";
}

toml::table value_of(std::string_view text) {
    try {
        toml::table parsed = toml::parse(fmt::format("value = {}", text));
        if (parsed.size() == 1) return parsed;
    } catch (const toml::parse_error& error) {
        if (text.starts_with('[') || text.starts_with('"') ||
            (text.starts_with('{') && text.find('=') != std::string_view::npos))
            refuse("{}: {:.200} is not a TOML value: {}", setting_place, text, error.description());
    }
    return toml::table{{"value", std::string(text)}};
}

} // namespace

Entry::Entry(const toml::node& node, std::string key, std::string place, Places& places)
    : node_(&node), key_(std::move(key)), place_(std::move(place)), places_(&places) {
    places[key_] = place_;
}

Entry Entry::child(const toml::node& node, std::string key) const {
    const toml::source_region& source = node.source();
    return {node, std::move(key),
            source.path ? fmt::format("{}:{}", *source.path, source.begin.line) : std::string(setting_place),
            *places_};
}

void Entry::expect(std::string_view what) const {
    if (node_->is_table() || node_->is_array())
        fail("it must be {}, not {}", what, node_->is_table() ? "a table" : "an array");
    if (node_->is_floating_point()) fail("it must be {}, not {}", what, number());
    std::ostringstream shown;
    node_->visit([&](const auto& value) { shown << value; });
    fail("it must be {}, not {:.80}", what, shown.str());
}

std::vector<std::string> Entry::keys() const {
    if (!is_table()) expect("a table");
    std::vector<std::string> all;
    for (const auto& entry : *node_->as_table()) all.emplace_back(entry.first.str());
    return all;
}

void Entry::allow(std::initializer_list<std::string_view> keys) const {
    for (const std::string& key : this->keys()) {
        if (std::ranges::count(keys, key) > 0) continue;
        const std::string nearest = suggest(key, keys);
        at(key).fail("unknown key{}", nearest.empty()
                                          ? fmt::format("; the keys here are {}", fmt::join(keys, ", "))
                                          : nearest);
    }
}

std::optional<Entry> Entry::find(std::string_view key) const {
    if (!is_table()) expect("a table");
    const toml::node* const node = node_->as_table()->get(key);
    if (node == nullptr) return std::nullopt;
    return child(*node, fmt::format("{}{}{:.64}", key_, key_.empty() ? "" : ".", key));
}

Entry Entry::at(std::string_view key) const {
    const std::optional<Entry> found = find(key);
    if (!found) key_.empty() ? fail("the table [{}] is missing", key) : fail("the key '{}' is missing", key);
    return *found;
}

std::vector<Entry> Entry::items() const {
    if (!node_->is_array()) expect("an array");
    std::vector<Entry> all;
    for (const toml::node& item : *node_->as_array())
        all.push_back(child(item, fmt::format("{}[{}]", key_, all.size())));
    return all;
}

std::vector<Entry> Entry::one_or_more() const {
    return node_->is_array() ? items() : std::vector{child(*node_, key_ + "[0]")};
}

std::string Entry::text() const {
    if (!is_text()) expect("text in quotes");
    return node_->as_string()->get();
}

double Entry::number() const {
    if (!node_->is_number()) expect("a number, or a formula in quotes");
    return node_->is_integer() ? static_cast<double>(node_->as_integer()->get())
                               : node_->as_floating_point()->get();
}

bool Entry::flag() const {
    if (!node_->is_boolean()) expect("true or false");
    return node_->as_boolean()->get();
}

std::int64_t Entry::integer(std::int64_t least) const {
    const double value = node_->is_number() ? number() : 0.5;
    if (value != std::trunc(value) || value < static_cast<double>(least) || value > 0x1p53)
        expect(fmt::format("a whole number from {} to 2^53", least));
    return static_cast<std::int64_t>(value);
}

std::size_t Entry::choice(std::span<const std::string_view> words) const {
    const std::string given = is_text() ? lower_case(text()) : "";
    const auto found = std::ranges::find(words, given, lower_case);
    if (found == words.end()) expect(fmt::format("one of \"{}\"", fmt::join(words, "\", \"")));
    return static_cast<std::size_t>(found - words.begin());
}

toml::table parse_document(const std::string& path) {
    const std::string text = read_file(path, max_document_bytes);
    if (text.find('\0') != std::string::npos)
        refuse("{} is not UTF-8 text; if it is UTF-16, save it as UTF-8", path);
    if (has_deep_key(text)) refuse("{} has a key of more than {} parts", path, max_key_parts);
    try {
        return toml::parse(text, path);
    } catch (const toml::parse_error& error) {
        const auto [line, column] = error.source().begin;
        std::istringstream lines(text);
        std::string shown;
        for (std::size_t n = 0; n < line; ++n) std::getline(lines, shown);
        refuse("{}:{}:{}: {}{}\n  {:.200}", path, line, column, error.description(), hint_for(shown),
               shown.substr(0, shown.find('\r')));
    }
}

bool mentions(const toml::node& node, std::string_view name) {
    bool is_within = false;
    if (const toml::array* const array = node.as_array()) {
        for (const toml::node& item : *array) is_within = is_within || mentions(item, name);
    } else if (const toml::table* const table = node.as_table()) {
        for (const auto& entry : *table) is_within = is_within || mentions(entry.second, name);
    }
    if (!node.is_string()) return is_within;
    const std::string text = fmt::format(" {} ", node.value_or(std::string_view()));
    const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
        if (!is_in_name(text[at - 1]) && !is_in_name(text[at + name.size()])) return true;
    }
    return false;
}

void apply_setting(toml::table& document, std::string_view setting) {
    const std::size_t equals = setting.find('=');
    std::string path(trimmed(setting.substr(0, equals)));
    std::ranges::replace(path, '[', '.');
    std::erase(path, ']');
    std::vector<std::string> parts;
    for (const auto part : std::views::split(path, '.')) parts.emplace_back(part.begin(), part.end());
    if (equals == std::string_view::npos || parts.empty() || parts.size() > max_key_parts ||
        std::ranges::count(parts, "") > 0 || has_deep_key(setting))
        refuse("{} takes key=value, such as fluid.omega=1.7, and not '{:.200}'", setting_place, setting);
    const std::string_view text = trimmed(setting.substr(equals + 1));
    toml::table value = text.empty() ? toml::table() : value_of(text);

    const auto index_in = [](const std::string& part) -> std::optional<std::size_t> {
        std::size_t index = 0;
        const auto [stop, error] = std::from_chars(part.data(), part.data() + part.size(), index);
        return *stop == '\0' && error == std::errc() ? std::optional(index) : std::nullopt;
    };
    toml::node* node = &document;
    for (std::size_t n = 0; n < parts.size(); ++n) {
        const std::optional<std::size_t> index = index_in(parts[n]);
        const bool is_last = n + 1 == parts.size();
        const bool holds_items = !is_last && index_in(parts[n + 1]);
        if (!index && node->is_array_of_tables() && node->as_array()->size() == 1)
            node = node->as_array()->get(0);
        if (toml::table* const table = node->as_table(); table != nullptr && !index) {
            if (is_last) table->erase(parts[n]);
            if (is_last && value.empty()) return;
            node = &(is_last ? table->insert(parts[n], *value.get("value"))
                             : (holds_items ? table->insert(parts[n], toml::array())
                                            : table->insert(parts[n], toml::table())))
                        .first->second;
        } else if (toml::array* const array = node->as_array();
                   array != nullptr && index && *index <= array->size()) {
            if (*index == array->size()) array->push_back(toml::table());
            const auto item = array->cbegin() + static_cast<std::ptrdiff_t>(*index);
            if (is_last) value.empty() ? array->erase(item) : array->replace(item, *value.get("value"));
            node = array->get(*index);
        } else if (table == nullptr || index != 0U || is_last) { // A lone [boundary] is the first.
            refuse("{} {:.200}: '{}' has no part '{}'{}", setting_place, setting,
                   fmt::join(std::span(parts).first(n), "."), parts[n],
                   node->is_array() ? fmt::format("; its {} entries are numbered from 0, as in {}[0]",
                                                  node->as_array()->size(), parts[n - 1])
                                    : "");
        }
    }
}

} // namespace kiln::flow
