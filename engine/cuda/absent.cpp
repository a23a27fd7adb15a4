// Takes the place of the CUDA back end in a host-only build.

#include "cuda/cuda.hpp"

namespace kiln::cuda {
namespace {

[[noreturn]] void lack_gpu() {
    throw NoGpu("this build of Kiln is host-only: it was configured without a CUDA toolkit");
}

} // namespace

std::unique_ptr<runtime::Compiler> make_compiler(int /*architecture*/, Code /*code*/) { lack_gpu(); }
std::unique_ptr<runtime::Backend> make_backend(std::optional<int> /*device*/) { lack_gpu(); }
AppBuild build_for(const AppProgram& /*program*/, int /*architecture*/) { lack_gpu(); }
std::unique_ptr<AppKernel> load_app(const runtime::Backend& /*backend*/, runtime::ModuleStore& /*cache*/,
                                    const AppProgram& /*program*/) {
    lack_gpu();
}

} // namespace kiln::cuda
