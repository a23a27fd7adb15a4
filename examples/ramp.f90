! A formula over a Fortran array, through the C API.
program ramp
    use, intrinsic :: iso_c_binding
    implicit none

    type, bind(c) :: kiln_array
        type(c_ptr) :: data = c_null_ptr
        integer(c_int64_t) :: size = 0, stride = 0
        integer(c_int) :: element = 0, memory = 0
    end type

    type, bind(c) :: kiln_input
        integer(c_int) :: kind = 0
        type(kiln_array) :: array
        real(c_double) :: number = 0
        integer(c_int64_t) :: integer = 0
        real(c_double) :: low = 0, high = 0
        integer(c_int64_t) :: count = 0
    end type

    interface
        integer(c_int) function kiln_engine_create(options, engine) bind(c)
            import
            type(c_ptr), value :: options
            type(c_ptr) :: engine
        end function
        integer(c_int) function kiln_formula_create(engine, text, variables, variable_count, constants, &
                                                    constant_count, flags, formula) bind(c)
            import
            type(c_ptr), value :: engine, constants
            character(kind=c_char) :: text(*)
            type(c_ptr) :: variables(*), formula
            integer(c_int), value :: variable_count, constant_count, flags
        end function
        integer(c_int) function kiln_formula_evaluate(formula, inputs, input_count, outputs, output_count, stream) bind(c)
            import
            type(c_ptr), value :: formula, stream
            type(kiln_input) :: inputs(*)
            type(kiln_array) :: outputs(*)
            integer(c_int), value :: input_count, output_count
        end function
        type(c_ptr) function kiln_last_error() bind(c)
            import
        end function
        subroutine kiln_formula_destroy(formula) bind(c)
            import
            type(c_ptr), value :: formula
        end subroutine
        subroutine kiln_engine_destroy(engine) bind(c)
            import
            type(c_ptr), value :: engine
        end subroutine
        subroutine puts(text) bind(c)
            import
            type(c_ptr), value :: text
        end subroutine
    end interface

    character(kind=c_char, len=2), target :: name = "z"//c_null_char
    real(c_double), target :: z(4) = [-1, 1, 2, 5], density(4)
    type(c_ptr) :: engine, formula

    call check(kiln_engine_create(c_null_ptr, engine))
    call check(kiln_formula_create(engine, "min(max(z/4, 0), 1)"//c_null_char, [c_loc(name)], 1, c_null_ptr, 0, 0, formula))
    call check(kiln_formula_evaluate(formula, [kiln_input(array=kiln_array(c_loc(z), size(z)))], 1, &
                                     [kiln_array(c_loc(density), size(density))], 1, c_null_ptr))
    print "(a, 4f5.2)", "density:", density
    call kiln_formula_destroy(formula)
    call kiln_engine_destroy(engine)

contains

    subroutine check(status)
        integer(c_int), intent(in) :: status
        if (status == 0) return
        call puts(kiln_last_error())
        error stop
    end subroutine
end program
