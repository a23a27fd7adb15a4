#include "field/permutation_plan.hpp"

#include <algorithm>

#include "runtime/footprint.hpp"
#include "runtime/refuse.hpp"

namespace kiln::field {
namespace {

/// Returns how many tables there are.
Int check_tables(const PermutationTables& tables) {
    const Int entries = std::ssize(tables.indices);
    const ConstArray& scales = tables.scales;
    if (tables.length < 0 || tables.length > max_permute_length)
        refuse("a permutation cannot have a length of {}: it takes 0 to 2^27", tables.length);
    if (!is_floating(scales.element) || scales.memory != Memory::host || scales.stride != 1 ||
        (scales.data == nullptr && scales.size > 0))
        refuse("a permutation's scales must be contiguous floats or doubles in host memory");
    if (scales.size != entries) refuse("a permutation has {} indices, but {} scales", entries, scales.size);
    if (tables.length == 0 ? entries != 0 : entries % tables.length != 0)
        refuse("{} indices do not make tables of length {}", entries, tables.length);
    const auto bad =
        std::ranges::find_if(tables.indices, [&](Int index) { return index < 0 || index >= tables.length; });
    if (bad != tables.indices.end()) {
        const Int place = bad - tables.indices.begin();
        refuse("entry {} of table {} is {}, which is no index into a vector of length {}",
               place % tables.length, place / tables.length, *bad, tables.length);
    }
    return tables.length == 0 ? largest_int : std::min(entries / tables.length, max_permute_records);
}

void check_targets(Permute kind, Int length, std::span<const PermutationRecord> records) {
    std::vector<std::pair<Int, std::size_t>> targets;
    targets.reserve(records.size());
    for (const PermutationRecord& record : records) targets.emplace_back(record.to, targets.size());
    std::ranges::sort(targets);
    const auto close = std::ranges::adjacent_find(targets, [&](const auto& a, const auto& b) {
        return b.first - a.first < length && (kind == Permute::gather || a.first != b.first);
    });
    if (close == targets.end()) return;
    refuse("the targets of records {} and {} overlap: they start at {} and {}, and have length {}",
           close->second, std::next(close)->second, close->first, std::next(close)->first, length);
}

} // namespace

PermutationPlan::PermutationPlan(const runtime::Backend& backend, Permute kind,
                                 const PermutationTables& tables, std::span<const PermutationRecord> records)
    : element_(tables.scales.element), memory_(backend.memory()) {
    const Int table_count = check_tables(tables);
    if (std::ssize(records) > max_permute_records)
        refuse("a permutation has at most {} records", max_permute_records);
    for (std::size_t n = 0; n < records.size(); ++n) {
        if (records[n].table < 0 || records[n].table >= table_count)
            refuse("record {} names table {}, but there are {}", n, records[n].table, table_count);
        for (const auto& [range, offset] :
             {std::pair<Range*, Int>{&read_, records[n].from}, {&written_, records[n].to}}) {
            if (offset < 0 || offset > runtime::max_elements)
                refuse("record {} cannot have an offset of {}", n, offset);
            *range = {std::min(range->first, offset), std::max<Int>(range->end, offset + tables.length)};
        }
    }
    if (records.empty() || tables.length == 0) return;
    if (std::ssize(records) * tables.length > max_permute_elements)
        refuse("a permutation moves at most 2^41 elements");
    check_targets(kind, tables.length, records);

    runtime::PermutationBatch batch{kind, tables, {records.begin(), records.end()}};
    std::ranges::stable_sort(batch.records, {}, [&](const PermutationRecord& record) {
        return std::pair(batch.vector_of(record), kind == Permute::gather ? record.table : 0);
    });
    permuter_ = backend.mover().plan(batch);
}

void PermutationPlan::check(const ConstArray& array, const Range& range, std::string_view name) const {
    if (array.element != element_)
        refuse("the {} must hold {}, as the scales do", name,
               element_ == Element::f32 ? "floats" : "doubles");
    if (array.memory != memory_)
        refuse("the {} must lie in {} memory", name, memory_ == Memory::host ? "host" : "device");
    if (array.stride != 1) refuse("the {} must be contiguous, but has a stride of {}", name, array.stride);
    if (array.size < range.end)
        refuse("the records reach {} elements into the {}, which has {}", range.end, name, array.size);
    if (array.data == nullptr || !runtime::is_aligned(array.data, element_))
        refuse("the {} is null or not aligned", name);
}

void PermutationPlan::run(const ConstArray& source, const Array& target, Stream stream) const {
    if (!permuter_) return;
    check(source, read_, "source");
    check(target, written_, "target");
    const auto footprint = [size = size_of(element_)](const void* data, const Range& range) {
        return runtime::Footprint(static_cast<const std::byte*>(data) + range.first * size,
                                  (range.end - range.first) * size);
    };
    if (footprint(source.data, read_).meets(footprint(target.data, written_)))
        refuse("the source and the target of a permutation overlap");
    permuter_->run(source.data, target.data, stream);
}

} // namespace kiln::field
