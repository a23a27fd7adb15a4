// The contract between the host's traversal and the code, compiled or interpreted, that it calls.
#pragma once

#include "ir/kernel.hpp"

namespace kiln::host {

/// A row function is given at most this many points.
constexpr Int segment_points = 2048;

/// What generated code calls, indexed by Op. With this table an object needs no symbol from outside.
using Library = const void* const*;

/// Stands in the library under Op::input. Applies an operation's meaning to each of `lanes` values in
/// `values`, whose further operands follow them.
using ApplyToLanes = void (*)(std::int64_t op, std::int64_t type, std::int64_t lanes, ir::Bits* values);

/// Computes `count` points from `index` on, along the kernel's fastest axis. Output n, if it is reduced or
/// is the failure, goes to `scratch + n * segment_points`. A row of cells has one axis, and takes index[1]
/// for whether its arrays are in cache.
using RowFunction = void (*)(const ir::Bits* slots, const Int* index, Int count, ir::Bits* scratch,
                             Library library);

} // namespace kiln::host
