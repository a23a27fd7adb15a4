// When a case writes which file.
#pragma once

#include <kiln/flow.hpp>

namespace kiln::flow {

enum class Format : std::uint8_t { npy, png, vtkhdf };

Format format_of(const Output& output);
std::optional<Output::Slice> slice_of(const Output& output, const std::vector<std::int64_t>& size);
/// Of the cells that it shows, fastest first.
std::vector<std::int64_t> extents_of(const Output& output, std::vector<std::int64_t> size);
/// A field's name in an output.
inline std::string shown_name(const Output& output, const std::string& field) {
    return output.average ? "mean_" + field : field;
}
std::filesystem::path path_of(const Case& flow, const Output& output, const std::string& field,
                              std::int64_t step);

/// At each multiple of `every` unless that is 0, and at the end.
inline bool is_due(const Case& flow, std::int64_t every, std::int64_t step) {
    return step == flow.steps || (every > 0 && step % every == 0);
}
bool is_due(const Case& flow, const Output& output, std::int64_t step);
/// The first step after this one at which anything is sampled or written.
std::int64_t next_stop(const Case& flow, std::int64_t step);

/// The files that a run writes; of a long row of them, the first and the last. It refuses results that cannot
/// be written, with an Error that starts with the key. It touches no file.
std::vector<std::filesystem::path> planned_files(const Case& flow);

} // namespace kiln::flow
