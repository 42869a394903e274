// Assembly as the compiler's passes would see it.
//
//   CPU [FEATURES]    for each input line that assembles: its number from 0, its bytes, and the same instruction in MIR
#include "toolchain.h"

#include <map>

namespace llvm::AMDGPU {
int getMCOpcode(uint16_t, unsigned);
MCRegister mc2PseudoReg(MCRegister);
} // namespace llvm::AMDGPU

// How many values LLVM's `SIEncodingFamily` has.
const unsigned FAMILIES = 13;

struct Lifter : Toolchain {
  std::map<unsigned, unsigned> pseudos;

  Lifter(const std::string &processor, const std::string &features) : Toolchain(processor, features) {
    for (unsigned opcode = 0; opcode < instructions->getNumOpcodes(); opcode++)
      for (unsigned family = 0; family < FAMILIES; family++)
        if (int real = AMDGPU::getMCOpcode(opcode, family); real >= 0)
          pseudos.emplace(real, opcode);
  }

  std::string name(MCRegister reg) const { return "$" + StringRef(registers->getName(AMDGPU::mc2PseudoReg(reg))).lower(); }

  std::string mir(const MCInst &inst) {
    auto pseudo = pseudos.find(inst.getOpcode());
    unsigned opcode = pseudo == pseudos.end() ? inst.getOpcode() : pseudo->second;
    const MCInstrDesc &description = instructions->get(opcode);
    std::vector<std::string> results, rest;
    for (unsigned index = 0; index < description.getNumOperands(); index++) {
      // The assembler leaves out some tied operands.
      int tie = description.getOperandConstraint(index, MCOI::TIED_TO);
      unsigned from = tie < 0 ? index : tie;
      MCOperand operand = from < inst.getNumOperands() ? inst.getOperand(from) : MCOperand::createImm(0);
      auto text = operand.isReg() ? name(operand.getReg()) : std::to_string(operand.isImm() ? operand.getImm() : 0);
      (index < description.getNumDefs() ? results : rest).push_back(text);
    }
    for (MCRegister reg : description.implicit_defs())
      rest.push_back("implicit-def " + name(reg));
    for (MCRegister reg : description.implicit_uses())
      rest.push_back("implicit " + name(reg));
    if (StringRef(print(inst)).contains("UNUSED_PRESERVE") && !results.empty())
      rest.push_back("implicit " + results[0] + "(tied-def 0)");
    return join(results, ", ") + (results.empty() ? "" : " = ") + instructions->getName(opcode).str() + " " + join(rest, ", ");
  }
};

int main(int count, char **arguments) {
  if (count != 2 && count != 3)
    return 2;
  Lifter llvm(arguments[1], count == 3 ? arguments[2] : "");
  std::string line;
  for (unsigned number = 0; std::getline(std::cin, line); number++)
    if (auto inst = llvm.assemble(line))
      outs() << number << '\t' << toHex(llvm.encode(*inst), true) << '\t' << llvm.mir(*inst) << '\n';
}
