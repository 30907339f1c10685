#include "go_asm.h"
#include "textflag.h"

#define DOC    SI
#define I      AX  // the offset in the document
#define C      CX  // the byte there
#define LAST   R11 // the offset of the final brace
#define STOP   DI  // the first stop from I on
#define NODES  R12
#define NODE   BX  // the one being filled
#define COUNT  R8
#define FULL   R13 // the end of the room for nodes
#define PARENT R9  // the number of the open container, or -1
#define CLOSER R10 // the bracket that ends it

#define LOAD MOVBLZX (DOC)(I*1), C

// SPACE passes over C and jumps to again if it is white space, and declines the document if not.
#define SPACE(again) \
	INCQ I                 \
	CMPB C, $' '           \
	JEQ  again             \
	JHI  decline           \
	MOVL $0x2600, DX       \ // tab, line feed and carriage return, which are stops
	ADDQ $4, STOP          \
	BTL  C, DX             \
	JCS  again             \
	JMP  decline

// QUOTE moves to the stop after an opening quote, and compares it with a closing one.
#define QUOTE \
	MOVL 4(STOP), I \
	ADDQ $8, STOP   \
	CMPQ I, LAST    \
	JHI  decline    \
	CMPB (DOC)(I*1), $'"'

// DIGITS passes over one digit or more, and loads what follows.
#define DIGITS(loop) \
	LEAL -'0'(C), DX \
	CMPL DX, $9      \
	JHI  decline     \
loop:                \
	INCQ I           \
	LOAD             \
	LEAL -'0'(C), DX \
	CMPL DX, $9      \
	JLS  loop

// LOCATE points reg at the parent's node, of 20 bytes.
#define LOCATE(reg) \
	LEAQ (PARENT)(PARENT*4), reg \
	LEAQ (NODES)(reg*4), reg

// func walkUsual(room []node, data []byte, stops []int32) int
TEXT ·walkUsual(SB), NOSPLIT, $0-80
	MOVQ   room_base+0(FP), NODES
	MOVQ   room_len+8(FP), FULL
	IMUL3Q $node__size, FULL, FULL
	ADDQ   NODES, FULL
	MOVQ   NODES, NODE
	MOVQ   data_base+24(FP), DOC
	MOVQ   data_len+32(FP), LAST
	DECQ   LAST
	MOVQ   stops_base+48(FP), STOP
	XORL   I, I
	XORL   COUNT, COUNT
	MOVQ   $-1, PARENT
	CMPQ   NODE, FULL
	JEQ    decline

root:
	LOAD
	CMPB C, $'{'
	JEQ  value
	SPACE(root)

item:
	CMPQ NODE, FULL
	JEQ  decline
	CMPB CLOSER, $']'
	JEQ  value

member:
	LOAD
	CMPB C, $'"'
	JNE  beforeKey
	INCQ I
	MOVL I, node_key(NODE)
	QUOTE
	JNE  decline
	MOVL I, node_keyEnd(NODE)
	INCQ I

colon:
	LOAD
	CMPB C, $':'
	JNE  beforeColon
	INCQ I

value:
	LOAD
	MOVL I, node_start(NODE)
	CMPB C, $'"'
	JNE  notString
	QUOTE
	JNE  escape

endString:
	INCQ I

endScalar:
	INCQ COUNT
	MOVL I, node_end(NODE)
	MOVL COUNT, node_next(NODE)
	ADDQ $node__size, NODE

afterValue:
	LOAD
	CMPB C, $','
	JNE  notComma
	INCQ I
	JMP  item

notComma:
	CMPB C, CLOSER
	JEQ  leave
	SPACE(afterValue)

leave:
	LOCATE(DX)
	INCQ    I
	MOVLQSX node_next(DX), PARENT
	MOVL    I, node_end(DX)
	MOVL    COUNT, node_next(DX)
	CMPQ    I, LAST
	JHI     end
	TESTQ   PARENT, PARENT
	JMI     decline
	LOCATE(DX)
	MOVL    node_start(DX), DX
	MOVBLZX (DOC)(DX*1), CLOSER
	ADDL    $2, CLOSER
	JMP     afterValue

notString:
	CMPB C, $'9'
	JLS  number
	MOVL C, DX
	ORL  $0x20, DX
	CMPB DX, $'{'
	JEQ  enter
	ADDQ $4, I
	CMPQ I, LAST
	JHI  decline
	MOVL -4(DOC)(I*1), DX
	CMPL DX, $0x6c6c756e // null
	JEQ  endScalar
	CMPL DX, $0x65757274 // true
	JEQ  endScalar
	CMPL DX, $0x736c6166 // fals
	JNE  decline
	CMPB (DOC)(I*1), $'e'
	JEQ  endString
	JMP  decline

enter:
	MOVL PARENT, node_next(NODE)
	MOVQ COUNT, PARENT
	LEAL 2(C), CLOSER
	INCQ COUNT
	ADDQ $node__size, NODE
	INCQ I

opened:
	LOAD
	CMPB C, CLOSER
	JEQ  leave
	CMPB C, $' '
	JHI  item
	SPACE(opened)

number:
	CMPB C, $'-'
	JCS  beforeValue
	JNE  integer
	INCQ I
	LOAD

integer:
	CMPB C, $'0'
	JEQ  zero
	DIGITS(whole)

point:
	CMPB C, $'.'
	JNE  endScalar
	INCQ I
	LOAD
	DIGITS(fraction)
	JMP  endScalar

zero:
	INCQ I
	LOAD
	JMP  point

escape:
	CMPB    (DOC)(I*1), $'\\'
	JNE     decline
	MOVBLZX 1(DOC)(I*1), C
	CMPB    C, $'u'
	JEQ     unicode
	CMPB    C, $'"'
	JEQ     escapedStop
	CMPB    C, $'\\'
	JEQ     escapedStop
	SUBL    $'a', C
	CMPL    C, $32
	JCC     decline
	MOVL    $0xa2022, DX // b, f, n, r and t
	BTL     C, DX
	JCC     decline

nextStop:
	SUBQ $4, STOP
	QUOTE
	JEQ  endString
	JMP  escape

escapedStop:
	INCQ I
	CMPL I, (STOP)
	JNE  nextStop
	ADDQ $4, STOP
	JMP  nextStop

unicode:
	LEAQ 6(I), R15
	ADDQ $2, I

hexDigit:
	LOAD
	INCQ I
	LEAL -'0'(C), DX
	CMPL DX, $9
	JLS  isHex
	ORL  $0x20, C
	SUBL $'a', C
	CMPL C, $5
	JHI  decline

isHex:
	CMPQ I, R15
	JNE  hexDigit
	JMP  nextStop

beforeKey:
	SPACE(member)

beforeColon:
	SPACE(colon)

beforeValue:
	SPACE(value)

end:
	TESTQ PARENT, PARENT
	JMI   done

decline:
	XORL COUNT, COUNT

done:
	MOVQ COUNT, ret+72(FP)
	RET
