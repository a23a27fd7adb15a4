// The C++ API. docs/cpp.md is its manual.
#pragma once

#include <kiln/buffer.hpp>
#include <kiln/cache.hpp>
#include <kiln/deck.hpp>
#include <kiln/embed.hpp>
#include <kiln/engine.hpp>
#include <kiln/error.hpp>
#include <kiln/field.hpp>
#include <kiln/formula.hpp>
#include <kiln/lattice.hpp>
#include <kiln/layout.hpp>
#include <kiln/permutation.hpp>
#include <kiln/registry.hpp>
#include <kiln/values.hpp>
