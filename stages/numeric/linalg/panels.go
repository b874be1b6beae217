package linalg

// Panels is the right operand of a product, as the micro-kernel reads it: in
// panels of equal width, the last of them padded.
type Panels[T Float] struct {
	rows, cols         int
	rowStep, panelStep int
	data               []T
}

// panelCols is the width of a panel, which is one cache line.
func panelCols[T Float]() int { return 64 / sizeOf[T]() }

// Padded rounds a width up to half panels, which products are fastest on.
func Padded[T Float](width int) int { return ceilDiv(width, panelCols[T]()/2) * panelCols[T]() / 2 }

// Pack copies m into panels.
func Pack[T Float](s *Scratch[T], m Matrix[T]) Panels[T] {
	width := panelCols[T]()
	p := Panels[T]{m.Rows, m.Cols, width, m.Rows * width, s.Vector(ceilDiv(m.Cols, width) * width * m.Rows)}
	for left := 0; left < m.Cols; left += width {
		panel, cols := Shape(p.data[left*m.Rows:], m.Rows, width), min(width, m.Cols-left)
		if cols < width {
			clear(panel.Data)
		}
		if m.transposed || cols < width {
			panel.Block(0, m.Rows, 0, cols).CopyFrom(m.Block(0, m.Rows, left, left+cols))
			continue
		}
		for i := range m.Rows { // a copy of constant length is inlined
			if from := m.Data[i*m.Stride+left:]; width == 16 {
				row := [16]T(from)
				*(*[16]T)(panel.Data[i*16:]) = row
			} else {
				row := [8]T(from)
				*(*[8]T)(panel.Data[i*8:]) = row
			}
		}
	}
	return p
}

// Padded counts the zeros that Pack added as columns, for a product into a matrix that has room for them.
func (p Panels[T]) Padded() Panels[T] {
	p.cols = Padded[T](p.cols)
	return p
}

// InPlace is Pack with less copying, where m's rows need no padding, and are few or short.
func InPlace[T Float](s *Scratch[T], m Matrix[T]) Panels[T] {
	const few, short = 24, 512
	width := panelCols[T]()
	straddles := m.Cols > width && m.Stride%width != 0 // its panels would lie across two cache lines
	switch {
	case !m.readable() || m.Rows > few && m.Cols*sizeOf[T]() > short:
		return Pack(s, m)
	case m.Rows > few && (m.Stride*sizeOf[T]() > short || straddles):
		aligned := s.Matrix(m.Rows, ceilDiv(m.Cols, width)*width).Block(0, m.Rows, 0, m.Cols)
		aligned.CopyFrom(m)
		return aligned.panels()
	}
	return m.panels()
}

// readable reports whether the kernel can read m where it lies, as its panels.
func (m Matrix[T]) readable() bool { return !m.transposed && m.Cols*sizeOf[T]()%chosen.readBytes == 0 }

func (m Matrix[T]) panels() Panels[T] { return Panels[T]{m.Rows, m.Cols, m.Stride, panelCols[T](), m.Data} }
