// What every probe starts from: LLVM's machine-code view of one AMDGPU processor.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/TargetParser/Triple.h"

extern "C" void LLVMInitializeAMDGPUTargetInfo();
extern "C" void LLVMInitializeAMDGPUTargetMC();

struct Machine {
  llvm::Triple triple{"amdgcn-amd-amdhsa"};
  const llvm::Target *target;
  std::unique_ptr<llvm::MCRegisterInfo> registers;
  std::unique_ptr<llvm::MCInstrInfo> instructions;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;

  explicit Machine(const std::string &processor, const std::string &features = "") {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    std::string error;
    target = llvm::TargetRegistry::lookupTarget(triple, error);
    if (!target) {
      std::cerr << error << "\n";
      std::exit(1);
    }
    registers.reset(target->createMCRegInfo(triple));
    instructions.reset(target->createMCInstrInfo());
    subtarget.reset(target->createMCSubtargetInfo(triple, processor, features));
  }
};

// The `gfx` processors, without their aliases, in order of name.
inline std::vector<std::string> allProcessors() {
  Machine machine("gfx900");
  std::vector<std::string> names;
  for (const auto &processor : machine.subtarget->getAllProcessorDescriptions())
    if (llvm::StringRef(processor.Key).starts_with("gfx"))
      names.push_back(processor.Key);
  return names;
}
