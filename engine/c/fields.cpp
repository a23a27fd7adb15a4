#include "c/bridge.hpp"

using namespace kiln;
using namespace kiln::c;

struct kiln_field {
    Field object;
};

struct kiln_stencil {
    FieldFormula object;
};

struct kiln_permutation {
    Permutation object;
};

namespace {

FieldShape shape_of(const kiln_field_shape* shape) {
    const kiln_field_shape& from = given(shape, "shape");
    if (from.rank < 1 || from.rank > 4) refuse("'shape.rank' is {}, but must be 1 to 4", from.rank);
    return {{from.extents, from.extents + from.rank},
            from.components == 0 ? 1 : from.components,
            {from.layout.tile, from.layout.group == 0 ? 1 : from.layout.group, from.layout.stride}};
}

} // namespace

kiln_status kiln_field_size(const kiln_field_shape* shape, int64_t* size) {
    return guarded([&] { given(size, "size") = Field::size_for(shape_of(shape)); });
}

kiln_status kiln_field_create(const kiln_engine* engine, const char* name, const kiln_field_shape* shape,
                              kiln_field** field) {
    return create(field, "field", [&] {
        const FieldShape form = shape_of(shape);
        return given(engine, "engine")
            .object.field(text(name, "name"), form, element_from(shape->element), memory_of(shape->memory));
    });
}

kiln_status kiln_field_wrap(const char* name, const kiln_field_shape* shape, void* data, int64_t size,
                            kiln_field** field) {
    return create(field, "field", [&] {
        const FieldShape form = shape_of(shape);
        return Field(text(name, "name"), form, element_from(shape->element), data, size,
                     memory_of(shape->memory));
    });
}

void kiln_field_destroy(kiln_field* field) { delete field; }

kiln_status kiln_field_column(const kiln_field* field, int64_t component, void** address) {
    return guarded([&] { given(address, "address") = given(field, "field").object.column(component); });
}

kiln_status kiln_field_copy(const kiln_engine* engine, const kiln_field* source, const kiln_field* target,
                            void* stream) {
    return guarded([&] {
        given(engine, "engine")
            .object.copy(given(source, "source").object, given(target, "target").object, {stream});
    });
}

kiln_status kiln_field_convert(const kiln_engine* engine, const kiln_field* source, const kiln_field* target,
                               const kiln_piece* pieces, int64_t piece_count, int64_t shift, void* stream) {
    return guarded([&] {
        Sites sites{.shift = shift};
        if (pieces != nullptr || piece_count != 0) {
            std::vector<Piece>& list = sites.pieces.emplace();
            for (const kiln_piece& piece : items(pieces, piece_count, "pieces"))
                list.push_back({piece.first, piece.count});
        }
        given(engine, "engine")
            .object.convert(given(source, "source").object, given(target, "target").object, sites, {stream});
    });
}

kiln_status kiln_registry_create(const kiln_engine* engine, kiln_registry** registry) {
    return create(registry, "registry", [&] { return Registry(given(engine, "engine").object); });
}

void kiln_registry_destroy(kiln_registry* registry) { delete registry; }

kiln_status kiln_registry_add(kiln_registry* registry, const kiln_field* field) {
    return guarded([&] { given(registry, "registry").object.add(given(field, "field").object); });
}

kiln_status kiln_registry_remove(kiln_registry* registry, const char* name) {
    return guarded([&] { given(registry, "registry").object.remove(text(name, "name")); });
}

kiln_status kiln_registry_swap(kiln_registry* registry, const char* first, const char* second) {
    return guarded(
        [&] { given(registry, "registry").object.swap(text(first, "first"), text(second, "second")); });
}

kiln_status kiln_registry_field(const kiln_registry* registry, const char* name, kiln_field** field) {
    return create(field, "field", [&] { return given(registry, "registry").object.at(text(name, "name")); });
}

kiln_status kiln_stencil_create(const kiln_registry* registry, const char* text,
                                const kiln_constant* constants, int constant_count, int flags,
                                kiln_stencil** stencil) {
    return create(stencil, "stencil", [&] {
        const auto define =
            (flags & KILN_INTEGER_FORMULA) != 0 ? &Registry::integer_formula : &Registry::formula;
        return (given(registry, "registry").object.*
                define)(c::text(text, "text"), constants_of(constants, constant_count), options_of(flags));
    });
}

void kiln_stencil_destroy(kiln_stencil* stencil) { delete stencil; }

kiln_status kiln_stencil_set(kiln_stencil* stencil, const char* constant, double value) {
    return guarded([&] { given(stencil, "stencil").object.set(text(constant, "constant"), value); });
}

kiln_status kiln_stencil_evaluate(const kiln_stencil* stencil, const char* const* outputs, int output_count,
                                  void* stream) {
    return guarded([&] {
        given(stencil, "stencil").object.evaluate(names_of(outputs, output_count, "outputs"), {}, {stream});
    });
}

kiln_status kiln_stencil_reduce(const kiln_stencil* stencil, int reduction, kiln_reduced* results,
                                int result_count, void* stream) {
    return guarded([&] {
        give(given(stencil, "stencil").object.reduce(reduction_of(reduction), {}, {stream}), results,
             result_count);
    });
}

kiln_status kiln_permutation_create(const kiln_engine* engine, int kind, int64_t length,
                                    const int64_t* indices, const kiln_array* scales,
                                    const kiln_record* records, int64_t record_count,
                                    kiln_permutation** permutation) {
    return create(permutation, "permutation", [&] {
        const Array factors = array_of(given(scales, "scales"));
        std::vector<PermutationRecord> list;
        for (const kiln_record& record : items(records, record_count, "records"))
            list.push_back({record.table, record.from, record.to});
        return given(engine, "engine")
            .object.permutation(choice<Permute>(kind, 2, "kind"),
                                {length, items(indices, factors.size, "indices"), factors}, list);
    });
}

void kiln_permutation_destroy(kiln_permutation* permutation) { delete permutation; }

kiln_status kiln_permutation_run(const kiln_permutation* permutation, const kiln_array* source,
                                 const kiln_array* target, void* stream) {
    return guarded([&] {
        given(permutation, "permutation")
            .object.run(array_of(given(source, "source")), array_of(given(target, "target")), {stream});
    });
}
