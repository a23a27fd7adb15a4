// What the C API's functions share.
#pragma once

#include <kiln/kiln.h>
#include <kiln/kiln.hpp>

#include "runtime/refuse.hpp"

struct kiln_engine {
    kiln::Engine object;
};

struct kiln_registry {
    kiln::Registry object;
};

namespace kiln::c {

/// Keeps the message of the exception in flight, and gives its status.
kiln_status caught() noexcept;

template <class Action> kiln_status guarded(const Action& action) noexcept {
    try {
        action();
        return KILN_OK;
    } catch (...) {
        return caught();
    }
}

template <class T> T& given(T* pointer, const char* name) {
    if (pointer == nullptr) refuse("'{}' is NULL", name);
    return *pointer;
}

inline const char* text(const char* pointer, const char* name) { return &given(pointer, name); }

template <class T> std::span<T> items(T* first, std::int64_t count, const char* name) {
    if (count < 0) refuse("'{}' cannot have {} entries", name, count);
    return {count > 0 ? &given(first, name) : first, static_cast<std::size_t>(count)};
}

/// The enumerator with this number, of the first `count`.
template <class Enum> Enum choice(int number, int count, const char* name) {
    if (number < 0 || number >= count) refuse("'{}' is {}, but must be 0 to {}", name, number, count - 1);
    return static_cast<Enum>(number);
}

/// Checks `result` before anything is made.
template <class Handle, class Make>
kiln_status create(Handle** result, const char* name, const Make& make) noexcept {
    return guarded([&] {
        Handle*& place = given(result, name);
        place = new Handle{make()}; // NOLINT(bugprone-unhandled-exception-at-new): it is guarded.
    });
}

inline Reduction reduction_of(int number) { return choice<Reduction>(number, 4, "reduction"); }
inline Memory memory_of(int number) { return choice<Memory>(number, 2, "memory"); }
Element element_from(int number);
Array array_of(const kiln_array& array);
FormulaOptions options_of(int flags);
std::vector<Constant> constants_of(const kiln_constant* constants, int count);
std::vector<std::string_view> names_of(const char* const* names, int count, const char* name);
void give(std::span<const Reduced> reduced, kiln_reduced* results, int count);

} // namespace kiln::c
