#include "host/native.hpp"

#include <fmt/format.h>

#include "host/host.hpp"

namespace kiln::host {

NativeCode::NativeCode(runtime::ModuleStore& cache, const ir::Function& function) {
    const Cpu cpu = Cpu::native();
    const Compiler compiler(cpu);
    const std::string recipe = fmt::format("function of {} {}, {}", function.variables,
                                           name_of(function.type), compiler.recipe(function.plan));
    library_ = library_for(cpu);
    loaded_ =
        loader_.load(*cache.code_for(recipe, compiler.identity(), [&] { return compiler.compile(function); }),
                     {native_entry, native_data});
    *static_cast<Library*>(loaded_.symbols[1]) = library_.data();
}

ir::Target NativeCode::target() { return {.fma = ir::cpu_has_fma()}; }

} // namespace kiln::host
