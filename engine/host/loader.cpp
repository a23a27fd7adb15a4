#include "host/loader.hpp"

#include <atomic>

#include <kiln/error.hpp>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

namespace kiln::host {
namespace {

namespace orc = llvm::orc;

void check(llvm::Error error) {
    if (error)
        throw Error(Error::Kind::internal, "cannot load a host kernel: " + llvm::toString(std::move(error)));
}

template <class T> T checked(llvm::Expected<T> result) {
    check(result.takeError());
    return std::move(*result);
}

} // namespace

// Only ORC's linker: a cache hit starts no code generator.
struct Loader::Session {
    orc::ExecutionSession execution{checked(orc::SelfExecutorProcessControl::Create())};
    orc::ObjectLinkingLayer linker{execution};
    std::atomic<std::uint64_t> loaded = 0;
};

Loader::Loader() : session_(std::make_unique<Session>()) {
    // The default prints. The lookup that met the error fails too, and that is reported.
    session_->execution.setErrorReporter([](llvm::Error error) { llvm::consumeError(std::move(error)); });
}

Loader::~Loader() { llvm::consumeError(session_->execution.endSession()); }

Loader::Loaded Loader::load(const std::string& object, const std::vector<std::string>& symbols) const {
    orc::ExecutionSession& execution = session_->execution;
    orc::JITDylib& library = execution.createBareJITDylib(std::to_string(session_->loaded++));
    const auto unload = [&execution](orc::JITDylib* loaded) {
        llvm::consumeError(execution.removeJITDylib(*loaded));
    };
    Loaded result{{}, std::shared_ptr<orc::JITDylib>(&library, unload)};
    check(session_->linker.add(library, llvm::MemoryBuffer::getMemBufferCopy(object)));
    for (const std::string& name : symbols)
        result.symbols.push_back(checked(execution.lookup({&library}, name)).getAddress().toPtr<void*>());
    return result;
}

} // namespace kiln::host
