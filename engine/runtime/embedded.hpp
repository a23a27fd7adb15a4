// Text that the build puts into the library (tools/cmake/Embed.cmake).
#pragma once

namespace kiln::embedded {

extern const char* const scalar_functions_cuh;
extern const char* const elementary_cuh;
extern const char* const reduction_cuh;
extern const char* const traversals_cuh;
extern const char* const links_cuh;
extern const char* const cells_cuh;
extern const char* const argument_cuh;
extern const char* const march_cuh;
extern const char* const pace_cuh;
extern const char* const resident_cuh;

/// A hash of the sources that shape generated code, so that a changed generator never meets an old entry.
extern const char* const generator_digest;

} // namespace kiln::embedded
