#include "field/transfer.hpp"

#include "field/overlap.hpp"
#include "runtime/mover.hpp"
#include "runtime/refuse.hpp"

namespace kiln::field {
namespace {

void check_pair(const Field& source, const Field& target, bool is_whole) {
    if (!target.is_writable())
        refuse("the field '{}' wraps const memory, and cannot be written", target.name());
    if (source.components() != target.components())
        refuse("the field '{}' has {} components, but '{}' has {}", source.name(), source.components(),
               target.name(), target.components());
    if (is_whole && source.sites() != target.sites())
        refuse("the field '{}' has {} sites, but '{}' has {}", source.name(), source.sites(), target.name(),
               target.sites());
}

Int first_site(const Field& field, const Piece& piece, std::size_t number, Int shift) {
    Int first = 0;
    if (__builtin_sub_overflow(piece.first, shift, &first) || first < 0 ||
        first > field.sites() - piece.count) {
        refuse("piece {} ({} sites from {}, less a shift of {}) is not within the {} sites of the field '{}'",
               number, piece.count, piece.first, shift, field.sites(), field.name());
    }
    return first;
}

} // namespace

void convert(const runtime::Mover& mover, const Field& source, const Field& target, const Sites& sites,
             Stream stream) {
    check_pair(source, target, !sites.pieces);
    if (source.element() != target.element() &&
        !(is_floating(source.element()) && is_floating(target.element())))
        refuse("the fields '{}' and '{}' hold different types, and only float and double convert",
               source.name(), target.name());
    if (source.memory() != target.memory())
        refuse(
            "the fields '{}' and '{}' lie in different memories; copy between them, and convert within one",
            source.name(), target.name());
    const Piece all{0, source.sites()};
    const std::span<const Piece> pieces = sites.pieces ? std::span(*sites.pieces) : std::span(&all, 1);
    std::vector<runtime::SiteRun> runs;
    for (std::size_t n = 0; n < pieces.size(); ++n) {
        if (pieces[n].count < 0) refuse("piece {} cannot have {} sites", n, pieces[n].count);
        if (pieces[n].count == 0) continue;
        runs.push_back({first_site(source, pieces[n], n, sites.shift),
                        first_site(target, pieces[n], n, sites.target_shift.value_or(sites.shift)),
                        pieces[n].count});
    }
    if (runs.empty()) return;
    if (overlap(source, target)) refuse("the fields '{}' and '{}' overlap", source.name(), target.name());
    mover.convert(source, target, runs, stream);
}

void copy_across(const runtime::Backend& device, const Field& source, const Field& target, Stream stream) {
    check_pair(source, target, true);
    const SiteMap map = source.site_map();
    if (source.element() != target.element() || map.step != target.site_map().step ||
        map.tile != target.site_map().tile) {
        refuse("the fields '{}' and '{}' differ in type or layout; copy to a like field, and convert that",
               source.name(), target.name());
    }
    const Int sites = source.sites();
    if (sites == 0) return;
    const Int size = size_of(source.element());
    const auto copy = [&](Int component, Int site, Int elements) {
        const auto at = [&](const Field& field) {
            return static_cast<std::byte*>(field.column(component)) + map(site) * size;
        };
        if (elements > 0) device.copy(at(target), at(source), elements * size, stream);
    };
    const auto is_dense = [&](const Field& field) {
        return field.is_regular() && span_of(field).width == sites * field.components() * size;
    };
    // Whole tiles are one block, and the rest is a row for each group.
    const Int whole = is_dense(source) && is_dense(target) ? sites : sites / map.tile * map.tile;
    copy(0, 0, whole * source.components());
    for (Int k = 0; k < source.components() && whole < sites; k += map.step)
        copy(k, whole, (sites - whole) * map.step);
}

} // namespace kiln::field
