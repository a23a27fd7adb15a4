#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <toml++/toml.h>

#include "runtime/refuse.hpp"

namespace kiln::flow {

/// A value of a TOML document, with its key. What does not fit throws an Error with the place and the key.
class Entry {
public:
    using Places = std::map<std::string, std::string>;

    /// Notes its place in `places`, as all the entries within it will.
    Entry(const toml::node& node, std::string key, std::string place, Places& places);

    template <class... Args>
    [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
        refuse("{}: {}{}{}", place_, key_, key_.empty() ? "" : ": ",
               fmt::format(format, std::forward<Args>(args)...));
    }

    [[nodiscard]] const std::string& key() const { return key_; }
    [[nodiscard]] bool is_table() const { return node_->is_table(); }
    [[nodiscard]] bool is_text() const { return node_->is_string(); }

    /// This must be a table with no other keys.
    void allow(std::initializer_list<std::string_view> keys) const;
    [[nodiscard]] std::vector<std::string> keys() const;
    [[nodiscard]] std::optional<Entry> find(std::string_view key) const;
    [[nodiscard]] Entry at(std::string_view key) const;

    [[nodiscard]] std::vector<Entry> items() const;
    /// The items of an array, or else this alone.
    [[nodiscard]] std::vector<Entry> one_or_more() const;
    [[nodiscard]] std::string text() const;
    [[nodiscard]] double number() const;
    [[nodiscard]] bool flag() const;
    [[nodiscard]] std::int64_t integer(std::int64_t least) const;
    /// Which of `words` this is, in capitals or not.
    [[nodiscard]] std::size_t choice(std::span<const std::string_view> words) const;
    [[nodiscard]] std::size_t choice(std::initializer_list<std::string_view> words) const {
        return choice(std::span(words.begin(), words.end()));
    }

private:
    [[noreturn]] void expect(std::string_view what) const;
    [[nodiscard]] Entry child(const toml::node& node, std::string key) const;

    const toml::node* node_;
    std::string key_;
    std::string place_;
    Places* places_;
};

toml::table parse_document(const std::string& path);

/// Whether any text within `node` has this name as a whole word.
bool mentions(const toml::node& node, std::string_view name);

/// Applies "key=value". A value that is not TOML is text, and none removes the key.
void apply_setting(toml::table& document, std::string_view setting);

} // namespace kiln::flow
