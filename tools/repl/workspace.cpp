#include "repl/workspace.hpp"

#include <algorithm>
#include <utility>

#include "runtime/refuse.hpp"

namespace kiln::repl {
namespace {

constexpr std::size_t max_undo_steps = 100;

} // namespace

const Definition* Workspace::find(const std::string& name) const {
    const auto found = definitions_.find(name);
    return found == definitions_.end() ? nullptr : &found->second;
}

std::vector<std::string> Workspace::names() const {
    std::vector<std::string> all;
    all.reserve(definitions_.size());
    for (const auto& definition : definitions_) all.push_back(definition.first);
    sort(all);
    return all;
}

void Workspace::sort(std::vector<std::string>& names) const {
    std::ranges::sort(names, {}, [&](const std::string& name) { return definitions_.at(name).order; });
}

void Workspace::define(const std::string& name, Definition::Meaning meaning) {
    if (!is_variable_name(name)) refuse("'{:.64}' is built in or is no name, and cannot be defined", name);
    const Definition* const old = find(name);
    // A new name changes no other, unless it hides a built-in one.
    if (old != nullptr || name == "pi" || std::holds_alternative<Function>(meaning)) ++revision_;
    pending_.push_back({name, old != nullptr ? std::optional(*old) : std::nullopt});
    definitions_.insert_or_assign(name,
                                  Definition{std::move(meaning), old != nullptr ? old->order : defined_++});
}

void Workspace::remove(const std::string& name) {
    ++revision_;
    pending_.push_back({name, definitions_.extract(name).mapped()});
}

void Workspace::revert(const Change& change) {
    ++revision_;
    definitions_.erase(change.name);
    if (change.before) definitions_.emplace(change.name, *change.before);
}

Workspace::Transaction::~Transaction() {
    --workspace_.transactions_;
    for (std::vector<Change>& pending = workspace_.pending_; pending.size() > start_; pending.pop_back())
        workspace_.revert(pending.back());
}

void Workspace::Transaction::keep() {
    start_ = workspace_.pending_.size();
    if (!is_outermost_) return;
    if (!workspace_.pending_.empty()) workspace_.steps_.push_back(std::exchange(workspace_.pending_, {}));
    if (workspace_.steps_.size() > max_undo_steps) workspace_.steps_.pop_front();
}

std::vector<std::string> Workspace::undo() {
    if (steps_.empty() || transactions_ > 1) refuse("there is nothing to undo");
    std::vector<std::string> changed;
    for (std::vector<Change>& step = steps_.back(); !step.empty(); step.pop_back()) {
        revert(step.back());
        changed.push_back(step.back().name);
    }
    steps_.pop_back();
    return {changed.rbegin(), changed.rend()};
}

} // namespace kiln::repl
